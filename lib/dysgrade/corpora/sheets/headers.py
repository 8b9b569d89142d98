"""Which row of a table is its header, and which manifest column a header means."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

# Headers that can mean only one column. A bare "id" may be a recording's, and "group" or
# "diagnosis" is seldom what is graded.
_PEOPLE = ("speaker", "spk", "patient", "participant", "subject", "talker")
_FILES = ("file", "audio", "wav", "audio file", "wav file", "sound file")
_OCCASIONS, _DATED = ("visit", "session"), ("{} date", "date of {}")
SYNONYMS = {
    "path": [f"{file}{end}" for file in _FILES for end in ("", "name", "path")],
    "speaker": [f"{who}{end}" for who in _PEOPLE for end in ("", "id", "code", "no", "number")],
    "text": ["prompt", "prompt text", "transcript", "transcription", "sentence", "word"],
    "task": [],
    "start": ["start time", "begin", "begin time"],
    "end": ["end time", "stop", "stop time"],
    "label": ["severity", "dysarthria severity", "class", "grade"],
    "score": ["rating", "intelligibility", "intelligibility score"],
    "control": ["is control", "healthy control"],
    "age": [],
    "sex": ["gender"],
    "site": ["centre", "center", "clinic", "hospital", "site id", "site name", "study site"],
    "visit": ["session", "time point"]
    + [f"{name} {end}" for name in _OCCASIONS for end in ("id", "name", "no", "number")],
    "date": [form.format(name) for name in (*_OCCASIONS, "recording") for form in _DATED],
    "language": ["lang"],
}
_TIME_UNITS = ("s", "sec", "secs", "seconds", "ms", "min", "mmss", "hhmmss")
UNITS = {
    "start": _TIME_UNITS,
    "end": _TIME_UNITS,
    "age": ("y", "yrs", "years"),
    "sex": ("mf", "fm"),
    "control": ("yn", "yesno"),
}
_MEANINGS = {
    name.replace(" ", "") + joint + unit: (column, unit)
    for column, names in SYNONYMS.items()
    for name in (column, *names)
    for unit in ("", *UNITS.get(column, ()))
    for joint in (("", "in") if unit else ("",))
}
_HEADER_WORDS = {"id", "code", "name", "group", "diagnosis", *_MEANINGS}
# Titles and cells say "Clinic", "Date" and "Visit 2" as often.
_HEADER_WORDS -= {"site", *SYNONYMS["site"], "date", *_OCCASIONS}


def meaning_of(header: str) -> tuple[str, str]:
    """The manifest column and the unit of a header such as 'Start time (ms)'; else two ''."""
    name = re.sub(r"[\W_]", "", header.lower())
    if name in _MEANINGS:
        return _MEANINGS[name]
    # A scale in brackets, as in "Severity (0-4)", leaves the meaning as it is.
    bare = re.sub(
        r"[\W_]", "", re.sub(r"[(\[]\s*\d+\s*(-|\u2013|to)\s*\d+\W*$", "", header.lower())
    )
    return _MEANINGS.get(bare, ("", ""))


def likeliest_header(rows: Sequence[list[str]]) -> int | None:
    """The position of the header among a table's top rows, when no column's name is known."""
    used = Counter(column for row in rows for column, cell in enumerate(row) if cell)
    usual = {column for column, count in used.items() if 2 * count >= len(rows)}
    filled = [{column for column, cell in enumerate(row) if cell} for row in rows]
    wide = [
        i for i, own in enumerate(filled) if len(own) > 1 and 2 * len(own & usual) >= len(usual)
    ]
    data = [i for i in wide if any(_alike(rows[i], rows[j]) for j in (i - 1, i + 1) if j in wide)]
    words = {i: sum(map(_sounds_like_a_header, rows[i])) for i in wide if i not in data}
    first_data = min(data, default=len(rows))
    return max(
        (i for i in words if i < first_data or words[i] > 1),
        # Where nothing marks the data, a wider row is as likely to be one with a remark.
        key=lambda i: (words[i], len(filled[i] if data else filled[i] & usual), -i),
        default=None,
    )


def _alike(row: list[str], other: list[str]) -> bool:
    """Whether two rows have, in one column, cells such as P01 and P02, or 67 and 54."""
    return any(
        re.search(r"\d", a) and re.sub(r"\d+", "0", a) == re.sub(r"\d+", "0", b)
        for a, b in zip_longest(row, other, fillvalue="")
    ) and not (sum(map(_sounds_like_a_header, row)) > 1 + sum(map(_sounds_like_a_header, other)))


def _sounds_like_a_header(cell: str) -> bool:
    words = re.findall(r"[^\W_]+", cell.lower())
    return len(words) <= 4 and not cell.endswith(":") and not _HEADER_WORDS.isdisjoint(words)
