"""Guess from a recording's path who speaks and what is said. Only drafts rely on this."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from dysgrade.corpora.folders import fold
from dysgrade.studies.settings import TASKS

# Words in file names that say nothing about the prompt.
FILLER = frozenset({
    "audio", "control", "controls", "copy", "ddk", "mic", "patient", "patients", "phonation",
    "rec", "recording", "recordings", "rep", "session", "speaker", "subject", "sustained", "take",
    "trial", "visit", "vowel", "vowels", "wav", "word", "words",
})  # fmt: skip

Tokens = tuple[str, ...]
Place = tuple[int, int]  # a folder's depth or -1 for the file; a token's offset from either end


def tokens(name: str) -> Tokens:
    """Runs of letters and of digits, so that P-007, p007 and P7 are equal."""
    runs = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d+", fold(name))
    return tuple(run.lstrip("0") or "0" for run in runs)


def match_speakers(files: Sequence[PurePath], ids: Iterable[str]) -> dict[PurePath, str]:
    """The one ID in each path. A path that holds none, or two, is left out."""
    by_tokens: dict[Tokens, list[str]] = defaultdict(list)
    for name in dict.fromkeys(ids):
        by_tokens[tokens(name)].append(name)
    known = {key: names[0] for key, names in by_tokens.items() if key and len(names) == 1}
    lengths = sorted(set(map(len, known)), reverse=True)
    found = {file: list(_occurrences(file, known, lengths)) for file in files}

    # A bare number may count takes, so it is an ID only where most different IDs stand.
    at_place: dict[Place, list[Tokens]] = defaultdict(list)
    for occurrences in found.values():
        for place, key in occurrences:
            at_place[place].append(key)
    support = {place: (len(set(keys)), len(keys)) for place, keys in at_place.items()}
    most = max(support.values(), default=None)

    matched = {}
    for file, occurrences in found.items():
        keys = {k for place, k in occurrences if support[place] == most or not "".join(k).isdigit()}
        if len(keys) == 1:
            matched[file] = known[keys.pop()]
    return matched


def _occurrences(
    file: PurePath, known: dict[Tokens, str], lengths: list[int]
) -> Iterator[tuple[Place, Tokens]]:
    for depth, name in (*enumerate(file.parts[:-1]), (-1, file.stem)):
        parts, start = tokens(name), 0
        while start < len(parts):
            key = next((k for n in lengths if (k := parts[start : start + n]) in known), ())
            if key:
                yield (depth, start), key
                yield (depth, start + len(key) - len(parts) - 1), key
            start += len(key) or 1


def guess_speakers(files: Sequence[PurePath]) -> tuple[dict[PurePath, str], str]:
    """Speakers where no sheet lists them, and the rule that was used."""
    folders = {file.parent for file in files}
    if len(folders) == 1:
        starts = {file: re.split("[_ ]", file.stem)[0] for file in files}
        return {file: name for file, name in starts.items() if name}, "the start of a file's name"
    depths = range(max(len(folder.parts) for folder in folders))
    depth = next(d for d in depths if len({folder.parts[d : d + 1] for folder in folders}) > 1)
    return {f: f.parts[depth] for f in files if len(f.parts) > depth + 1}, "a file's folder"


def guess_speech(file: PurePath, speaker: str) -> tuple[str, str]:
    """The text or the task in a file's name or, failing that, in its folder's."""
    own = " " + " ".join(tokens(speaker)) + " "
    for name in (file.stem, file.parent.name):
        rest = f" {' '.join(tokens(name))} ".replace(own, " ", 1).split()
        words = [word for word in rest if not word.isdigit() and word not in FILLER]
        sounds = "".join(words)
        if task := next((t for t in TASKS if re.fullmatch(f"({t})+", sounds)), ""):
            return "", task
        if words:
            return " ".join(words), ""
    return "", ""
