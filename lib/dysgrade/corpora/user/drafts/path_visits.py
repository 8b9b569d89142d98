"""Find each recording's visit in its path."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from dysgrade.corpora.sheets.dates import readings
from dysgrade.corpora.sheets.visit_names import visit_meaning
from dysgrade.corpora.user.drafts import name_words as words
from dysgrade.corpora.user.drafts.filenames import Field, fields, tokens
from dysgrade.corpora.user.drafts.path_speakers import ids_at


class Occasion(NamedTuple):
    """What a path or a sheet's row says of a visit. Either may be empty."""

    name: str = ""
    date: str = ""


def path_occasions(
    speakers: Mapping[PurePath, str], texts: Mapping[PurePath, str], at: str = ""
) -> dict[PurePath, Occasion]:
    """Each file's visit, with its date as it is written. `at` names the visit's place."""
    paths = {file: fields(file) for file in speakers}
    if at:
        named = ids_at(paths, at, "--visit-at")
        return {file: _occasion([named.get(file, "")]) for file in paths}
    return {
        file: _occasion(_marks(path, (speakers[file], texts[file]))) for file, path in paths.items()
    }


def _marks(path: Sequence[Field], others: Sequence[str]) -> list[str]:
    """The fields that tell of a visit, but for those in the ID or, like 'post', in the prompt."""
    taken = [f" {' '.join(tokens(other))} " for other in others]
    marks = [
        field.text
        for field in path
        if field.kind == "visit"
        and not any(f" {' '.join(tokens(field.text))} " in other for other in taken)
    ]
    return re.sub(r"(?<![^/])(20\d\d)/(\d\d)/(\d\d)(?![^/])", r"\1-\2-\3", "/".join(marks)).split(
        "/"
    )


def _occasion(marks: Sequence[str]) -> Occasion:
    dates = [date for mark in marks if (date := _date(mark))]
    if dates:  # so a folder for the year or the month says nothing more
        marks = [m for m in marks if not any(re.fullmatch(p, m, re.I) for p in words.DATES)]
    names = {visit_meaning(mark): mark for mark in marks if mark and not _date(mark)}
    # Beside a date of birth, or a folder's month, the visit's is the latest.
    latest = max(dates, key=lambda date: min((readings(date) or {}).values()), default="")
    return Occasion(" ".join(names.values()), latest)


def _date(mark: str) -> str:
    """The date without its time of day, in a form that a sheet could hold; or ''."""
    for end in range(len(mark), 0, -1):
        if re.fullmatch(words.CLOCK, mark[end:], re.IGNORECASE):
            date = re.sub(r"^(\d{8})\d{4}(\d\d)?$", r"\1", mark[:end])
            parted = re.sub(r"^(\d\d)(\d\d)(\d\d|\d{4})$", r"\1-\2-\3", date)
            if found := next(filter(readings, (date, parted)), ""):
                return found
    return ""
