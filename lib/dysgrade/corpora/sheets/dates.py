"""Dates as people type and save them."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

from dysgrade.corpora.folders import casefolded
from dysgrade.errors import UserError

# In English, German, French, Italian, Spanish, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier gennaio enero janeiro januari",
    "february februar février febbraio febrero fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt",
    "april avril aprile abril",
    "may mai maggio mayo maio mei",
    "june juni juin giugno junio junho",
    "july juli juillet luglio julio julho",
    "august août agosto augustus",
    "september septembre settembre septiembre setembro",
    "october oktober octobre ottobre octubre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre dicembre diciembre dezembro",
)
MONTHS = {
    name[:letters]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for letters in (3, 4, None)
    if name[:letters] != "jui"  # June or July
}
TIME = re.compile(
    r"(?:,? (?:at )?|(?<=\d)[t_])"
    r"(?:\d\d?(?:[:.h]\d\d){1,2}(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?|(?<=[t_])\d{6})"
    r"(?: ?(?:z|utc|gmt|uhr))?(?: ?[+-]\d\d(?::?\d\d)?)?$"
)
FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b"
)
SERIAL = re.compile(r"([3-5]\d{4})(?:[.,]\d+)?")  # a spreadsheet's count of days, 1982 to 2064
SERIAL_ZERO = date(1899, 12, 30)
DAY_FIRST, MONTH_FIRST, YEAR_FIRST, PLAIN = "dmy", "mdy", "ymd", "plain"
LONGEST_VISIT_DAYS = 14
PIVOT = 69  # as in POSIX, the year 69 is 1969 and 68 is 2068


def iso_dates(cells: Mapping[str, str], what: str, serials: bool = False) -> dict[str, str]:
    """The ISO form of those cells that are dates. `cells` maps each to where it stands.

    All settle together whether the day or the month comes first. A time of day is dropped.
    """
    dates, *others = possible_dates(cells, what, serials).values()
    for cell, iso in dates.items():
        if len(meant := sorted({iso, *(other[cell] for other in others)})) > 1:
            raise UserError(
                f"{what} has '{cell}' ({cells[cell]}), which may be {' or '.join(meant)}, and no "
                f"other date settles it. Write the dates as year-month-day, such as {meant[0]}."
            )
    return dates


def possible_dates(
    cells: Mapping[str, str], what: str, serials: bool = False
) -> dict[str, dict[str, str]]:
    """Each different reading of all the dates, by the order of day, month and year."""
    found = {cell: own for cell in cells if (own := readings(cell, serials)) is not None}

    def shown(cell: str) -> str:
        return f"'{cell}' ({cells[cell]})"

    if wrong := [cell for cell, own in found.items() if not own]:
        raise UserError(f"{what} has {shown(wrong[0])}, which is no day of the calendar.")
    doubtful = {cell: own for cell, own in found.items() if PLAIN not in own}
    orders = [DAY_FIRST, MONTH_FIRST, YEAR_FIRST]
    narrowed_by = ""
    for cell, own in doubtful.items():
        if not (left := [order for order in orders if order in own]):
            raise UserError(
                f"{what} has {shown(narrowed_by)} and {shown(cell)}, with day and month in "
                "different orders. Write every date as year-month-day, such as 2024-03-04."
            )
        orders, narrowed_by = left, cell if left != orders else narrowed_by
    if DAY_FIRST in orders and all("." in _bare(cell) for cell in doubtful):
        orders = [DAY_FIRST]  # as wherever dates are written with dots
    possible: dict[str, dict[str, str]] = {}
    for order in orders:
        dates = {cell: own.get(PLAIN) or own[order] for cell, own in found.items()}
        if dates not in possible.values():
            possible[order] = dates
    return possible


def days_between(one: str, other: str) -> int:
    """Of two ISO dates. A month stands for its first day."""
    first, second = (date.fromisoformat(f"{day}-01"[:10]) for day in (one, other))
    return abs((second - first).days)


def readings(cell: str, serials: bool = False) -> dict[str, str] | None:
    """The ISO date under each order of its parts that gives one; None if it is not like a date."""
    text = _bare(cell)
    if serials and (days := SERIAL.fullmatch(text)):
        return {PLAIN: str(SERIAL_ZERO + timedelta(int(days[1])))}
    if compact := re.fullmatch(r"((?:19|20)\d\d)([01]\d)([0-3]\d)", text):
        return _valid({PLAIN: compact.groups()})
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    months = [str(MONTHS[part]) for part in parts if part in MONTHS]
    numbers = [part for part in parts if part.isdecimal()]
    if len(months) + len(numbers) < len(parts) or len(months) > 1 or ":" in text:
        return None
    match months, numbers, [len(number) for number in numbers]:
        case ([month], [year], [4]) | ([], [year, month], [4, 2]) | ([], [month, year], [2, 4]):
            whole = _valid({PLAIN: (year, month, "1")})
            return {PLAIN: whole[PLAIN][:7]} if whole else None
        case ([month], [day, year], [1 | 2, 2 | 4]) | ([month], [year, day], [4, 1 | 2]):
            return _valid({PLAIN: (year, month, day)})
        case [], [year, month, day], [4, 1 | 2, 1 | 2]:
            return _valid({PLAIN: (year, month, day)})
        case [], [a, b, c], [1 | 2, 1 | 2, 2 | 4]:
            orders = {DAY_FIRST: (c, b, a), MONTH_FIRST: (c, a, b)}
            padded = len(a) == len(b) == len(c) and "/" not in text
            return _valid(orders | ({YEAR_FIRST: (a, b, c)} if padded else {}))
    return None


def _bare(cell: str) -> str:
    text = FILLER.sub("", casefolded(cell).lstrip("'"))
    without_time = TIME.sub("", text)
    return without_time if len(re.findall(r"\d", without_time)) > 2 else text


def _valid(orders: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    valid = {}
    for order, parts in orders.items():
        year, month, day = map(int, parts)
        if len(parts[0]) == 2:
            year += 1900 if year >= PIVOT else 2000
        try:
            if 1900 <= year < 2100:
                valid[order] = str(date(year, month, day))
        except ValueError:
            continue
    return valid
