"""Settle the order of day and month in a folder's names and in its sheet of patients."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import PurePath

from dysgrade.corpora.sheets.dates import possible_dates
from dysgrade.corpora.user.drafts.path_visits import Occasion
from dysgrade.errors import UserError, ask, some

Dated = Sequence[tuple[str, str]]  # patients, each with a date as it is written
Reading = dict[str, str]  # the ISO form of each written date


def with_iso_dates(
    speakers: Mapping[PurePath, str],
    occasions: Mapping[PurePath, Occasion],
    ids: Iterable[str],
    listed: Sequence[Occasion],
    order: str,
) -> tuple[dict[PurePath, Occasion], list[Occasion]]:
    """The paths' occasions and the sheet's. Doubtful dates that order no visits are dropped."""
    in_paths = [(speakers[file], each.date) for file, each in occasions.items()]
    in_sheet = list(zip(ids, (each.date for each in listed), strict=True))
    best = _likeliest(in_paths, in_sheet)
    if len(best) > 1 and order not in best:
        if _returning(in_paths) or _returning(in_sheet):
            options = [(f"--dates {name}", _examples(both)) for name, both in best.items()]
            raise ask("The dates can be read in several ways. Choose:", options)
        best = {"": ({}, {})}
    paths, sheet = best.get(order) or next(iter(best.values()))
    return (
        {file: each._replace(date=paths.get(each.date, "")) for file, each in occasions.items()},
        [each._replace(date=sheet.get(each.date, "")) for each in listed],
    )


def _likeliest(in_paths: Dated, in_sheet: Dated) -> dict[str, tuple[Reading, Reading]]:
    """The readings under which the paths and the sheet share most dates, by their orders."""
    scored: dict[int, dict[str, tuple[Reading, Reading]]] = {}
    options = _readings(in_paths, "A path").items(), _readings(in_sheet, "The sheet").items()
    for (first, paths), (second, sheet) in product(*options):
        shared = {(who, paths[date]) for who, date in in_paths if date in paths}
        shared &= {(who, sheet[date]) for who, date in in_sheet if date in sheet}
        name = ",".join(dict.fromkeys(filter(None, (first, second))))
        scored.setdefault(len(shared), {})[name] = paths, sheet
    return scored[max(scored)]


def _readings(dates: Dated, what: str) -> dict[str, Reading]:
    """By their order, which is '' where there is only one."""
    try:
        found = possible_dates({date: who for who, date in dates if date}, what, serials=True)
    except UserError:
        if _returning(dates):
            raise
        return {"": {}}
    return found if len(found) > 1 else {"": next(iter(found.values()))}


def _returning(dates: Dated) -> bool:
    """Whether anybody has two dates."""
    return len(set(dates)) > len({who for who, _ in dates})


def _examples(readings: Iterable[Reading]) -> str:
    return some(f"{date} is {iso}" for own in readings for date, iso in list(own.items())[:2])
