"""A table's column of visits: one name for each, and their order in time."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.sheets.cells import texts
from dysgrade.corpora.sheets.dates import MONTHS, PLAIN, iso_dates, readings
from dysgrade.corpora.sheets.tables import is_missing
from dysgrade.errors import UserError

ISO = re.compile(r"\d{4}-\d\d(-\d\d)?")
_OF_WHAT = "(?:op|test|treatment|therapy|tx|surgery|dbs|lsvt)?"
# Names that say when in a study they fall, in order. "" stands for numbered visits.
STAGES = (
    "screening",
    f"baseline|bl|initial|intake|(?:pre|before){_OF_WHAT}",
    "",
    "mid|during",
    f"retest|(?:post|after){_OF_WHAT}",
    "followup|fu",
    "final|last|exit|discharge",
)
BASELINE, NUMBERED, MID, POST = range(1, 5)
ORDINALS = ("first", "second", "third")
COUNTERS = ("v", "vis", "visit", "ses", "sess", "session")
DAYS_IN = {"d|days?": 1.0, "w|wks?|weeks?": 7.0, "m|mos?|months?": 30.4, "y|yrs?|years?": 365.25}


def visit_names(table: pd.DataFrame, column: str) -> list[str]:
    """Each cell as an ISO date, else as its name is first spelled; '' where it has no value."""
    cells = ["" if is_missing(cell) else " ".join(cell.split()) for cell in texts(table, column)]
    lines: dict[str, str] = {}
    for line, cell in zip(table.index, cells, strict=True):
        lines.setdefault(cell, f"line {line}")
    what = f"{table.attrs['source']}: '{column}'"
    dates = iso_dates(lines, what, serials="date" in column)
    if table.attrs.get("sheet"):
        _check_not_half_converted(dates, lines, what)
    first: dict[str, str] = {}
    names = {cell: dates.get(cell) or first.setdefault(visit_key(cell), cell) for cell in lines}
    return [names[cell] for cell in cells]


def _check_not_half_converted(dates: dict[str, str], lines: dict[str, str], what: str) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves text."""
    typed = [cell for cell in dates if PLAIN not in (readings(cell, True) or {})]
    converted = [cell for cell, iso in dates.items() if cell.startswith(iso) and len(iso) > 7]
    if (
        typed
        and all(int(dates[cell][8:]) > 12 for cell in typed)
        and all(int(dates[cell][8:]) <= 12 for cell in converted)
        and (swappable := [cell for cell in converted if cell[5:7] != cell[8:10]])
    ):
        raise UserError(
            f"{what} has the text '{typed[0]}' ({lines[typed[0]]}) among date cells such as "
            f"{swappable[0]} ({lines[swappable[0]]}), whose day and month the spreadsheet may have "
            "swapped. Check them, and type every date as year-month-day."
        )


def visit_key(name: str) -> str:
    """A key that a visit's spellings share: 'Visit 01' and 'visit_1', or 2 and 2.0."""
    whole = re.sub(r"(?<=\d)[.,]0+$", "", casefolded(name))
    parts = re.findall(r"(?:^-)?\d+(?:[.,]\d+)?|[^\W\d_]+|\+", whole)
    spaced = " ".join(re.sub(r"^0+(?=\d)", "", part).replace(",", ".") for part in parts)
    return re.sub(r"(?<=[^\d ]) (?=[^\d ])", "", spaced) or whole


class _Place(NamedTuple):
    stage: int
    numbers: tuple[float, ...]
    scale: str  # what the numbers count


def visit_meaning(name: str) -> Hashable:
    """What two names of one visit share, such as 'v2' and '2nd visit', or 'BL' and 'baseline'."""
    place, key = _place(name), visit_key(name)
    return place if place and place.numbers else {"bl": "baseline", "fu": "followup"}.get(key, key)


def in_time(names: Sequence[str], dates: Mapping[str, str]) -> list[str] | None:
    """One speaker's visits by their dates, else by what their names say; None if neither does."""
    places = {name: place for name in names if (place := _place(name))}
    told = len(places) == len(names) and _comparable(list(places.values()))
    by_name = sorted(names, key=places.__getitem__) if told else None
    if all(name in dates for name in names):
        return sorted(by_name or names, key=dates.__getitem__)
    return by_name or (list(names) if len(names) == 1 else None)


def _comparable(places: list[_Place]) -> bool:
    """Not so 'week 2' and 'visit 3', 'post' and '3 months', or 'pre 2' and 'post 1'."""
    stages = {place.stage for place in places}
    scales = {(place.stage, place.scale) for place in places if place.numbers}
    counted = {stage for stage, _ in scales}
    return (
        len(scales) == len(counted)
        and not (NUMBERED in stages and stages & {MID, POST})
        and not counted >= {BASELINE, POST}
    )


def _place(name: str) -> _Place | None:
    key = re.sub(r"(?<=\d) (st|nd|rd|th)", " ", visit_key(name))
    key = re.sub("^(first|second|third)", lambda found: f"{ORDINALS.index(found[1]) + 1} ", key)
    numbers = tuple(map(float, re.findall(r"-?\d+(?:\.\d+)?", key)))
    words, stage = re.sub(r"[-\d. ]", "", key), NUMBERED
    unit = f"(?:{'|'.join(DAYS_IN)}|visit)?"
    for index, pattern in enumerate(STAGES):
        if pattern and (found := re.fullmatch(f"({unit})(?:{pattern})({unit})", words)):
            words, stage = found[1] + found[2], index
            break
    # The numbers of a date that was not read, such as 4 Mar or 4 marca 2024, give no order.
    unread = words in MONTHS or (len(numbers) > 1 and numbers[0] < 1900)
    if stage == NUMBERED and (not numbers or unread):
        return None
    for units, days in DAYS_IN.items():
        if re.fullmatch(units, words) and len(numbers) == 1:
            return _Place(stage, (numbers[0] * days,), "days")
    return _Place(stage, numbers, "" if words in COUNTERS else words)
