"""The speakers of a manifest and their visits, from values that may stand on any of their rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from math import nan
from typing import Any

import pandas as pd

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.records import Speaker, Visit, visit_title
from dysgrade.corpora.sheets.cells import SEXES, YES_NO, ages, choices, label_key, site_names, texts
from dysgrade.corpora.sheets.dates import LONGEST_VISIT_DAYS, days_between
from dysgrade.corpora.sheets.tables import is_missing
from dysgrade.corpora.sheets.visit_names import ISO, in_time
from dysgrade.errors import UserError, some
from dysgrade.studies.languages import language_of

Owner = tuple[str, str]  # a speaker, and one of their visits or ""


def speakers_of(table: pd.DataFrame, scores: pd.Series) -> tuple[list[Speaker], list[str]]:
    """The speakers, each with their visits in order and no recordings yet, and notes."""
    visits = list(zip(texts(table, "speaker"), texts(table, "visit"), strict=True))
    people = [(speaker, "") for speaker, _ in visits]
    dates = _dates(table, visits)
    names, notes = _ordered(table, visits, dates)
    labels = _agreed(table, "label", visits, texts(table, "label"), label_key)
    controls = _agreed(table, "control", people, choices(table, "control", YES_NO), bool)
    sexes = _agreed(table, "sex", people, choices(table, "sex", SEXES), str)
    mean_scores, years = _means(table, scores), _means(table, ages(table, "age"))
    usual_age = _only(_gathered((who for who, _ in years), years.values()))
    sites, unsettled = _sites(table, visits)

    def visit(own: Owner) -> Visit:
        rated = (
            labels.get(own, ""),
            mean_scores.get(own, nan),
            years.get(own, usual_age.get(own[0], nan)),
        )
        return Visit(*rated, site=sites.get(own, ""), name=own[1], date=dates.get(own, ""))

    speakers = [
        Speaker(
            speaker,
            tuple(visit((speaker, name)) for name in names[speaker]),
            control=controls.get((speaker, ""), False),
            sex=sexes.get((speaker, ""), ""),
        )
        for speaker in sorted(names)
    ]
    return speakers, notes + unsettled


def row_languages(table: pd.DataFrame) -> list[str]:
    """Each row's language. An empty cell takes its speaker's, if they have just one."""
    cells, speakers = texts(table, "language"), texts(table, "speaker")
    codes = {cell: "" if is_missing(cell) else language_of(casefolded(cell)) for cell in set(cells)}
    usual = _only(_gathered(speakers, map(codes.__getitem__, cells)))
    return [codes[cell] or usual.get(who, "") for cell, who in zip(cells, speakers, strict=True)]


def _dates(table: pd.DataFrame, visits: list[Owner]) -> dict[Owner, str]:
    """The first day of each visit that has one."""
    cells = zip(texts(table, "visit"), texts(table, "date"), strict=True)
    days = _gathered(visits, (next(filter(ISO.fullmatch, pair), "") for pair in cells))
    for own, given in days.items():
        if days_between(min(given), max(given)) > LONGEST_VISIT_DAYS:
            raise UserError(
                f"{table.attrs['source']}: {visit_title(*own)} has the dates {min(given)} and "
                f"{max(given)}. Give each visit its own name, or keep only the column of dates."
            )
    return {own: min(given) for own, given in days.items()}


def _ordered(
    table: pd.DataFrame, visits: list[Owner], dates: dict[Owner, str]
) -> tuple[dict[str, list[str]], list[str]]:
    listed: dict[str, list[str]] = defaultdict(list)
    for speaker, name in dict.fromkeys(visits):
        listed[speaker].append(name)
    lines = zip(table.index, visits, strict=True)
    if gaps := [(line, who) for line, (who, name) in lines if not name and len(listed[who]) > 1]:
        raise UserError(
            f"{table.attrs['source']}, line {some(line for line, _ in gaps)}: no visit, though "
            f"{gaps[0][1]} has one on another row. Give one on each of a speaker's rows."
        )
    told = {
        speaker: in_time(names, {n: dates[speaker, n] for n in names if (speaker, n) in dates})
        for speaker, names in listed.items()
    }
    untold = [f"{who} ({some(listed[who])})" for who, names in told.items() if not names]
    note = f"Visits whose names give no order are in the order of their rows: {some(untold, 3)}."
    return {who: names or listed[who] for who, names in told.items()}, [note] * bool(untold)


def _sites(table: pd.DataFrame, visits: list[Owner]) -> tuple[dict[Owner, str], list[str]]:
    """Each visit's one site, else its speaker's one, and a note on visits with several."""
    cells = site_names(texts(table, "site"))
    named, usual = _gathered(visits, cells), _only(_gathered(texts(table, "speaker"), cells))
    several = sorted(visit_title(*own) for own, sites in named.items() if len(sites) > 1)
    note = f"Speakers with several sites count in none: {some(several)}."
    return {own: usual.get(own[0], "") for own in visits} | _only(named), [note] * bool(several)


def _gathered(owners: Iterable[Any], values: Iterable[Any]) -> dict[Any, set[Any]]:
    found = defaultdict(set)
    for owner, value in zip(owners, values, strict=True):
        if value:
            found[owner].add(value)
    return found


def _only(gathered: dict[Any, set[Any]]) -> dict[Any, Any]:
    return {owner: min(values) for owner, values in gathered.items() if len(values) == 1}


def _means(table: pd.DataFrame, values: pd.Series) -> dict[Any, float]:
    # Rounding keeps a mean of equal scores on the class limit that they sit on.
    return values.groupby([table["speaker"], table["visit"]]).mean().round(10).dropna().to_dict()


def _agreed(
    table: pd.DataFrame,
    column: str,
    owners: list[Owner],
    values: Iterable[Any],
    key: Callable[[Any], Hashable],
) -> dict[Owner, Any]:
    """Each owner's one value, which may be left empty on some of their rows."""
    found: dict[Owner, dict[Hashable, tuple[Any, int]]] = defaultdict(dict)
    for line, owner, value in zip(table.index, owners, values, strict=True):
        if value not in (None, ""):
            found[owner].setdefault(key(value), (value, line))
    conflicts = [
        f"{visit_title(*owner)} has "
        + " and ".join(f"'{v}' (line {line})" for v, line in given.values())
        for owner, given in found.items()
        if len(given) > 1
    ]
    if conflicts:
        unit = "visit" if any(name for _, name in owners) else "speaker"
        other = ", or add a `visit` column" if (column, unit) == ("label", "speaker") else ""
        raise UserError(
            f"{table.attrs['source']}: conflicting values of '{column}': {some(conflicts)}. "
            f"Give each {unit} one{other}."
        )
    return {owner: next(iter(given.values()))[0] for owner, given in found.items()}
