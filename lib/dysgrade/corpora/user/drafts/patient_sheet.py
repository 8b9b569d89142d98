"""Read a clinic's sheet of patients into the manifest's columns."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath

import pandas as pd

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.sheets.cells import YES_NO, label_key, one_spelling, texts
from dysgrade.corpora.sheets.dates import readings
from dysgrade.corpora.sheets.headers import meaning_of
from dysgrade.corpora.sheets.tables import NO_VALUE, is_missing, read_tables
from dysgrade.corpora.user.drafts.filenames import fields, tokens
from dysgrade.corpora.user.drafts.name_words import CONTROLS, word_set
from dysgrade.corpora.user.drafts.path_speakers import is_control
from dysgrade.corpora.user.drafts.sheet_columns import (
    NO_COLUMN,
    id_column,
    map_columns,
    visit_columns,
)
from dysgrade.errors import UserError, ask, some

SUMMARIES = word_set("total totals sum mean average median")  # rows under the patients'
GROUP_HEADERS = word_set("group cohort diagnosis condition status type control")
HEALTHY_LABELS = {"0", "none", "normal", "healthy control", "no dysarthria", *CONTROLS}


def read_patients(
    sheet: Path, files: Sequence[PurePath], tab: str | None, columns: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """The patients' manifest columns by ID, a row each or a row a visit, and what was read.

    Every visible tab whose IDs occur in `files` is read. `columns` holds the headers that the
    user named for "id", "label" and so on.
    """
    tables = read_tables(sheet, (), tab)
    if all(table.empty for table in tables):
        raise UserError(f"{sheet} has a header and no rows.")
    given = {role: _header(tables, role, name) for role, name in columns.items()}
    key = given.pop("id", "")
    paths = {file: fields(file) for file in files}
    keyed = [(t, column) for t in tables if (column := key or id_column(t, paths)) in t]
    if not keyed:
        first = [f"{c}: {cell}" for c in tables[0] for cell in tables[0][c].iloc[:1]]
        raise UserError(
            f"No column of {sheet} ({some(first, 12)}) holds IDs that occur in the "
            f"recordings' paths, such as {files[0]}. Add such a column, or name it with --id."
        )
    _check_tabs_apart(sheet, keyed)
    read = [_patients(table, column, given) for table, column in keyed]
    lines = [line for _, told in read for line in told]
    used = {table.attrs["sheet"] for table, _ in keyed}
    unread = [name for name in keyed[0][0].attrs["other_sheets"] if name not in used]
    unread += [f"{name} (hidden)" for name in tables[0].attrs["hidden_sheets"]]
    if unread:
        lines.append(f"Tabs that are not read: {some(unread, 20)}. --tab can name one.")
    return pd.concat([patients for patients, _ in read]).fillna(""), lines


def _header(tables: Sequence[pd.DataFrame], role: str, name: str) -> str:
    headers = {casefolded(column): column for table in tables for column in table}
    if casefolded(name) in headers or (role != "id" and casefolded(name) == NO_COLUMN):
        return headers.get(casefolded(name), "")
    raise UserError(f"--{role}: there is no column '{name}', only {some(headers, 20)}.")


def _is_id(cell: str) -> bool:
    return not NO_VALUE.fullmatch(cell) and not SUMMARIES.intersection(tokens(cell)[:1])


def _check_tabs_apart(sheet: Path, keyed: Sequence[tuple[pd.DataFrame, str]]) -> None:
    ids = [set(map(tokens, filter(_is_id, table[column]))) for table, column in keyed]
    if len(set().union(*ids)) < sum(map(len, ids)):
        raise ask(
            f"Several tabs of {sheet} list the same IDs. Choose:",
            [(f"--tab {shlex.quote(t.attrs['sheet'])}", some(t.columns)) for t, _ in keyed],
        )


def _patients(
    table: pd.DataFrame, key: str, given: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    source, tab = table.attrs["source"], table.attrs["sheet"]
    table = table[table[key].map(_is_id)]
    visits = visit_columns(table.drop(columns=key), given)
    graded = {role: name for role, name in given.items() if role != "visit"}
    columns, lines = map_columns(table.drop(columns=[key, *visits.values()]), graded)
    lines += [f"The {role} is the column '{name}'." for role, name in visits.items()]
    columns |= visits
    free = [name for name in table if name not in (key, *columns.values())]
    if len(sites := [name for name in free if meaning_of(name)[0] == "site"]) == 1:
        columns["site"] = sites[0]
        lines.append(f"The site is the column '{sites[0]}'.")
    patients = pd.DataFrame({role: table[name] for role, name in columns.items()}, table.index)
    patients = patients.map(lambda cell: "" if is_missing(cell) else cell)
    if visits:
        patients["visit"], patients["date"] = _names_and_dates(patients)
    rows = patients.map(label_key).assign(id=table[key].map(casefolded)).drop_duplicates()
    again = rows.filter(items=["id", "visit", "date"]).duplicated(keep=False)
    if len(twice := table.loc[rows.index[again], key]):
        raise UserError(
            f"{source} has different rows for {some(twice.unique())} "
            f"(lines {some(twice.index)}). Keep one row for each patient, or for each visit with "
            "a column that names or dates it (--visit). Give each group IDs of its own, such as "
            "'controls 02' for controls/02_a.wav."
        )
    patients = patients.loc[rows.index].set_axis(
        pd.Index(one_spelling(table.loc[rows.index, key])[0])
    )
    if "control" not in columns and is_control(fields(PurePath(f"{tab}.tab"))):
        patients["control"] = ["" if cell else "yes" for cell in texts(patients, "label")]
    unused = [name for name in table if name not in (key, *columns.values())]
    if "control" not in given:
        patients = with_controls(patients, _in_control_group(table, key, unused))
    if unused:
        lines.append(f"Columns that are not used ({len(unused)}): {some(unused, 50)}")
    grades = zip(texts(patients, "label"), texts(patients, "score"), strict=True)
    rated = {name for name, cells in zip(patients.index, grades, strict=True) if any(cells)}
    bare = [name for name in patients.index.unique() if name not in rated]
    if bare and columns.keys() & {"label", "score"}:
        lines.append(f"IDs with no label or score ({len(bare)}): {some(bare, 50)}")
    where = f"the tab '{tab}' of {source}" if tab else source
    return patients, [f"Read {where}. The speaker is the column '{key}'.", *lines]


def _names_and_dates(patients: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Either column may hold either."""
    names, dates = [], []
    for name, date in zip(texts(patients, "visit"), texts(patients, "date"), strict=True):
        is_date = {name: readings(name) is not None, date: readings(date, True) is not None}
        names.append(next((cell for cell in is_date if cell and not is_date[cell]), ""))
        dates.append(next((cell for cell in (date, name) if is_date[cell]), ""))
    return names, dates


def _in_control_group(table: pd.DataFrame, key: str, columns: Sequence[str]) -> set[str]:
    """The IDs that a column such as Group or Diagnosis calls controls."""
    return {
        name
        for column in columns
        if GROUP_HEADERS.intersection(tokens(column))
        for name, cell in zip(table[key], table[column], strict=True)
        if tokens(cell) and set(tokens(cell)) <= CONTROLS
    }


def with_controls(patients: pd.DataFrame, ids: Collection[str]) -> pd.DataFrame:
    """The patients, with these IDs as controls. A rated one may be in a control arm."""
    blank = (patients.filter(items=["label", "score", "control"]) == "").all(axis=1)
    controls = blank.groupby(level=0).transform("all") & patients.index.isin(ids)
    if not controls.any():
        return patients
    cells = zip(controls, texts(patients, "control"), strict=True)
    return patients.assign(control=["yes" if control else cell for control, cell in cells])


def healthy_ids(patients: pd.DataFrame) -> set[str]:
    """The IDs whose rows would suit a healthy control."""
    cells = (texts(patients, column) for column in ("control", "label", "score"))
    return {
        name
        for name, control, label, score in zip(patients.index, *cells, strict=True)
        if YES_NO.get(
            control.lower(), " ".join(tokens(label)) in HEALTHY_LABELS or not label + score
        )
    }
