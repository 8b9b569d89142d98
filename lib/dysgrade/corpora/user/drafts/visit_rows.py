"""Give each recording its visit, and each visit its row of the sheet of patients."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import pandas as pd

from dysgrade.corpora.sheets.cells import texts
from dysgrade.corpora.sheets.dates import LONGEST_VISIT_DAYS, days_between
from dysgrade.corpora.sheets.visit_names import in_time, visit_meaning
from dysgrade.corpora.user.drafts.path_speakers import ask_place
from dysgrade.corpora.user.drafts.path_visits import Occasion
from dysgrade.corpora.user.drafts.visit_dates import with_iso_dates
from dysgrade.errors import some

OF_THE_PERSON = ["sex", "control"]
UNNAMED = "unnamed"


@dataclass
class _Doubts:
    """The patients whose visits were not simply matched to rows."""

    by_order: list[str] = field(default_factory=list)
    one_row: list[str] = field(default_factory=list)
    no_row: list[str] = field(default_factory=list)
    no_file: list[str] = field(default_factory=list)
    unnamed: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        titles = {
            "Visits matched to the sheet's rows only by their order": self.by_order,
            "Patients whose visits all get their one row of the sheet": self.one_row,
            "Visits with no row in the sheet, and so no label": self.no_row,
            "Rows of the sheet with no file": self.no_file,
            f"Patients with files that name no visit, now called '{UNNAMED}'": self.unnamed,
        }
        return [f"{title} ({len(own)}): {some(own, 20)}" for title, own in titles.items() if own]


def visit_rows(
    speakers: Mapping[PurePath, str],
    occasions: Mapping[PurePath, Occasion],
    patients: pd.DataFrame,
    date_order: str = "",
) -> tuple[pd.DataFrame, list[str]]:
    """Each file's visit and its patient's columns, indexed by file; and what was guessed.

    `patients` is indexed by ID, with a row for each visit or for each patient.
    """
    per_visit = patients.index.has_duplicates
    listed = list(map(Occasion, texts(patients, "visit"), texts(patients, "date"), strict=True))
    occasions, listed = with_iso_dates(speakers, occasions, patients.index, listed, date_order)
    if per_visit and not any(map(any, occasions.values())):
        problem = f"The sheet has several rows for a patient, and {next(iter(speakers))} no visit."
        raise ask_place(f"{problem} Say where it stands:", "--visit-at", list(speakers))
    files = _grouped((who, file) for file, who in speakers.items())
    rows = _grouped((who, number) for number, who in enumerate(patients.index))
    shared = _shared_kinds(occasions.values(), listed)
    cells = patients.drop(columns=["visit", "date"], errors="ignore")
    values = [dict(row) for _, row in cells.iterrows()]
    found, doubts = {}, _Doubts()
    for who, own in files.items():
        visit_of = _visits({file: occasions[file] for file in own})
        visits, offered = list(dict.fromkeys(visit_of.values())), {n: listed[n] for n in rows[who]}
        matched = _matched(who, visits, offered, shared, per_visit, doubts)
        person = {c: values[n][c] for n in offered for c in OF_THE_PERSON if values[n].get(c)}
        if len(visits) > 1 and Occasion() in visits:
            doubts.unnamed.append(who)
        # Names such as on and off say nothing of their order, which is then the sheet's.
        place = {visit: matched.get(visit, len(listed) if any(visit) else -1) for visit in visits}
        for file, visit in sorted(visit_of.items(), key=lambda pair: place[pair[1]]):
            name, date = visit
            row = matched.get(visit)
            if row is not None and (per_visit or len(visits) == 1):
                name, date = name or listed[row].name, date or listed[row].date
            occasion = {"visit": name or date or UNNAMED * (len(visits) > 1), "date": date}
            found[file] = occasion | (person if row is None else values[row])
    table = pd.DataFrame(list(found.values()), index=pd.Index(list(found), dtype=object)).fillna("")
    return _tidied(table), [*_summary(table, speakers), *doubts.lines()]


def _grouped(pairs: Iterable[tuple]) -> dict[Any, list]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _visits(occasions: Mapping[PurePath, Occasion]) -> dict[PurePath, Occasion]:
    """One patient's files by visit: by its name, unless that returns after weeks, else its day."""
    named = _grouped((visit_meaning(each.name), each) for each in occasions.values() if each.name)
    dated = _grouped((each.date, each) for own in named.values() for each in own if each.date)

    def visit(occasion: Occasion) -> Occasion:
        if not occasion.name:
            alike = set(map(visit, dated.get(occasion.date, ())))
            return alike.pop() if len(alike) == 1 else occasion
        alike_named = named[visit_meaning(occasion.name)]
        name, days = alike_named[0].name, sorted(each.date for each in alike_named if each.date)
        if days and days_between(days[0], days[-1]) > LONGEST_VISIT_DAYS:
            return Occasion(f"{name} {occasion.date}".strip(), occasion.date)
        return Occasion(name, days[0] if days else "")

    found = {occasion: visit(occasion) for occasion in set(occasions.values())}
    return {file: found[occasion] for file, occasion in occasions.items()}


def _shared_kinds(occasions: Iterable[Occasion], listed: Sequence[Occasion]) -> Occasion:
    """A name and a date, each only if both the paths and the sheet tell visits in that way."""
    heard = set(occasions)
    meanings = {visit_meaning(each.name) for each in listed if each.name}
    names = (each.name for each in heard if visit_meaning(each.name) in meanings)
    dates = (each.date for each in heard if each.date and any(row.date for row in listed))
    return Occasion(next(names, ""), next(dates, ""))


def _matched(
    who: str,
    visits: Sequence[Occasion],
    rows: Mapping[int, Occasion],
    shared: Occasion,
    per_visit: bool,
    doubts: _Doubts,
) -> dict[Occasion, int]:
    """The row of each of a patient's visits that surely has one."""
    matched = _nearest(visits, rows)
    if not matched and len(rows) == 1 and not (per_visit and any(shared) and any(map(any, visits))):
        doubts.one_row += [who] * (len(visits) > 1)
        return dict.fromkeys(visits, *rows)
    if not any(shared) and len(visits) == len(rows) > 1:
        first, second = _in_time(visits), _in_time(list(rows.values()))
        if first and second:
            doubts.by_order.append(who)
            numbers = {row: number for number, row in rows.items()}
            matched = {visit: numbers[row] for visit, row in zip(first, second, strict=True)}
    if rows:
        doubts.no_row += [_title(who, visit) for visit in visits if visit not in matched]
    doubts.no_file += [_title(who, row) for n, row in rows.items() if n not in matched.values()]
    return matched


def _nearest(visits: Sequence[Occasion], rows: Mapping[int, Occasion]) -> dict[Occasion, int]:
    """The pairs in which each is the other's one best match."""
    gaps = {(v, n): gap for v in visits for n, row in rows.items() if (gap := _gap(v, row))}
    return {
        visit: number
        for (visit, number), gap in gaps.items()
        if sum(other <= gap for (v, n), other in gaps.items() if v == visit or n == number) == 1
    }


def _gap(visit: Occasion, row: Occasion) -> tuple[int, int] | None:
    """How far apart they are, by name and then in days; None if they are not one visit."""
    days = days_between(visit.date, row.date) if visit.date and row.date else None
    if visit.name and visit_meaning(visit.name) == visit_meaning(row.name):
        return 0, days or 0
    return (1, days) if days is not None and days <= LONGEST_VISIT_DAYS else None


def _in_time(occasions: Sequence[Occasion]) -> list[Occasion]:
    named = {each.name or each.date: each for each in occasions}
    order = in_time(list(named), {name: each.date for name, each in named.items() if each.date})
    return [named[name] for name in order] if order and len(named) == len(occasions) else []


def _title(who: str, occasion: Occasion) -> str:
    return f"{who} ({occasion.name or occasion.date or UNNAMED})"


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    """Without a column of visits or dates that adds nothing."""
    idle = ["date"] * bool(((table["date"] == "") | (table["date"] == table["visit"])).all())
    return table.drop(columns=idle + ["visit"] * bool((table["visit"] == "").all()))


def _summary(table: pd.DataFrame, speakers: Mapping[PurePath, str]) -> list[str]:
    visits = table["visit"].groupby([speakers[file] for file in table.index]).unique()
    several = [f"{who} ({some(own)})" for who, own in visits.items() if len(own) > 1]
    line = f"Patients with several visits ({len(several)}): {some(several, 3)}."
    return [f"{line} --visit none pools them."] if several else []
