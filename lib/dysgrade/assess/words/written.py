"""A prompt's words as they are written, and which spoken words each of them became."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from dysgrade.features.recognisers.prompts import spoken_form


def written(text: str) -> list[str]:
    """The words that Whisper scores, as they were typed. Spaces alone divide them."""
    from dysgrade.features.recognisers.whisper_prompts import written_words  # imports transformers

    found = []
    for typed in text.split():
        for plain in written_words(typed, ""):
            start = typed.lower().find(plain.lower())  # fails where the typography was changed
            found.append(typed[start : start + len(plain)] if start >= 0 else plain)
    return found


def spoken_ranges(words: Sequence[str], reading: Sequence[str], language: str) -> list[range]:
    """For each written word, the spoken words of this reading that say it.

    "21" or "well-known" has several, and a sign that was not read out has none.
    """
    alone = [spoken_form(word, language).split() for word in words]
    expected = [spoken for each in alone for spoken in each]
    if not expected:
        return [range(0)] * len(words)
    source = np.repeat(np.arange(len(words)), list(map(len, alone)))
    owners = np.zeros(len(reading), dtype=int)
    edits = Levenshtein.opcodes(expected, reading)
    # Further spoken words come from a neighbour that was read another way, or is not spelled out.
    doubt = np.array([bool(re.search(r"[\d\W]", word)) for word in words], dtype=int)
    for edit in edits:
        doubt[source[edit.src_start : edit.src_end]] += 2 * (edit.tag == "replace")
    for edit in edits:
        first, said = edit.src_start, slice(edit.dest_start, edit.dest_end)
        if edit.tag == "insert":
            neighbours = source[max(first - 1, 0) : first + 1][::-1]
            owners[said] = neighbours[doubt[neighbours].argmax()]
        elif edit.tag != "delete":
            owners[said] = source[first : edit.src_end]
    edges = np.searchsorted(owners, np.arange(len(words) + 1)).tolist()
    ranges = list(map(range, edges[:-1], edges[1:], strict=True))
    # Words that changed places, as in "$5 million", share what was said.
    return [
        range(max(own.start - 1, 0), max(own.start, 1)) if expects and not own else own
        for own, expects in zip(ranges, alone, strict=True)
    ]


def tried_range(reading: Sequence[str], attempted: str | None) -> range:
    """The spoken words that were attempted: all of them, the first few or the last few."""
    if attempted is None:
        return range(len(reading))
    # Counted in letters, since an attempt is divided otherwise in a script without spaces.
    tried, lengths = attempted.replace(" ", ""), np.array([len(word) for word in reading])
    first, last = (int((lengths[::way].cumsum() <= len(tried)).sum()) for way in (1, -1))
    ends = range(first), range(len(reading) - last, len(reading))
    return min(ends, key=lambda end: Levenshtein.distance("".join(reading[n] for n in end), tried))
