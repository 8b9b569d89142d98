"""A manifest's sheets as one table, under the manifest's own column names."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.sheets.cells import YES_NO, texts
from dysgrade.corpora.sheets.headers import SYNONYMS, meaning_of
from dysgrade.corpora.sheets.tables import NO_VALUE, NUMBER, is_missing, read_tables
from dysgrade.corpora.sheets.visit_names import visit_names
from dysgrade.errors import UserError, some

CONTROL_SHEET = re.compile(r"(healthy )?controls?( group)?|healthy|hc", re.IGNORECASE)
# How R, pandas and databases export an empty cell. In other letter cases they are words.
EXPORTED_GAPS = ("NA", "NaN", "NULL")


def read_manifest_table(source: Path | pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows of every visible sheet with a path and a speaker, and notes on how they were read.

    A cell that says "no value" is emptied. Dates are in ISO form, and name the visits that have
    no other name.
    """
    sheets = read_tables(source, ("path", "speaker"), meaning=lambda name: meaning_of(name)[0])
    notes = [note for sheet in sheets for note in _name_columns(sheet)]
    notes += _mark_controls(sheets) + _sheet_notes(sheets)
    table = _joined(sheets)
    if table.empty:
        raise UserError(f"{table.attrs['source']} has a header and no rows.")
    if unused := [column for column in table if column not in SYNONYMS]:
        notes.append(f"Columns that are not used: {some(unused, 10)}.")
    _check_speakers(table)
    _name_visits(table)
    return table, list(dict.fromkeys(notes + _empty_gaps(table)))


def _name_columns(sheet: pd.DataFrame) -> list[str]:
    """Rename headers such as 'Patient' in place. A column's own name wins over any other."""
    found, notes = defaultdict(list), []
    for header in sheet.columns:
        column = meaning_of(header)[0]
        if not column or column in sheet:
            continue
        cells = set(map(casefolded, sheet[header])) - {""}
        if column == "speaker" and cells and all(c in YES_NO and len(c) > 1 for c in cells):
            raise UserError(
                f"{sheet.attrs['source']}: '{header}' holds {some(sorted(cells))}, which are no "
                "IDs. Rename the column of IDs to 'speaker'."
            )
        if column == "text" and cells and all(map(str.isdigit, cells)):
            notes.append(f"'{header}' holds only numbers. If they are said, rename it to 'text'.")
        else:
            found[column].append(header)
    for column, (header, *others) in found.items():
        if others:
            raise UserError(
                f"{sheet.attrs['source']}: '{header}' and '{others[0]}' could each be the "
                f"{column}. Rename the right one to '{column}'."
            )
        if (unit := meaning_of(header)[1]) in ("ms", "min"):
            sheet[header] = [c + unit if NUMBER.fullmatch(c) else c for c in sheet[header]]
        sheet.columns = pd.Index([column if name == header else name for name in sheet.columns])
    renamed = [f"'{header}' as {column}" for column, (header,) in found.items()]
    return [f"Columns are read: {', '.join(renamed)}.", *notes] if renamed else notes


def _mark_controls(sheets: list[pd.DataFrame]) -> list[str]:
    """On a sheet named for controls, speakers are controls unless a column says otherwise."""
    notes = []
    for sheet in sheets:
        name = sheet.attrs["sheet"]
        if len(sheets) == 1 or not CONTROL_SHEET.fullmatch(name.strip()):
            continue
        others = {
            casefolded(who) for other in sheets if other is not sheet for who in other["speaker"]
        }
        if both := sorted({who for who in sheet["speaker"] if who and casefolded(who) in others}):
            raise UserError(
                f"{sheet.attrs['source']}: {some(both)} stands on the sheet '{name}' and on "
                "another. Give each person an ID of their own."
            )
        described = sheet.filter(items=["label", "control"]).to_numpy().ravel()
        if all(map(is_missing, described)):
            sheet["control"] = "yes"
            notes.append(f"The speakers on the sheet '{name}' are controls.")
    return notes


def _sheet_notes(sheets: list[pd.DataFrame]) -> list[str]:
    read, about = [sheet.attrs["sheet"] for sheet in sheets], sheets[0].attrs
    homes = Counter(who for sheet in sheets for who in set(map(casefolded, sheet["speaker"])))
    names = {
        "Sheets that are read together": read if len(read) > 1 else [],
        "IDs on several sheets, each taken as one person": sorted(
            {who for sheet in sheets for who in set(sheet["speaker"]) if homes[casefolded(who)] > 1}
        ),
        "Sheets that are not read, having no paths and speakers": [
            name for name in about["other_sheets"] if name not in read
        ],
        "Hidden sheets, which are not read": about["hidden_sheets"],
    }
    return [f"{title}: {some(listed, 10)}." for title, listed in names.items() if listed]


def _joined(sheets: list[pd.DataFrame]) -> pd.DataFrame:
    if len(sheets) == 1:
        return sheets[0]
    table = pd.concat(
        sheet.set_axis([f"{line} of '{sheet.attrs['sheet']}'" for line in sheet.index])
        for sheet in sheets
    ).fillna("")
    table.attrs = {name: sheets[0].attrs[name] for name in ("source", "sheet")}
    return table


def _check_speakers(table: pd.DataFrame) -> None:
    """'NA' may be somebody's initials. Among IDs with digits it is a gap, unless a path has it."""
    names = set(table["speaker"])
    wordlike = {name for name in names if is_missing(name)}
    numbered = names != wordlike and all(re.search(r"\d", name) for name in names - wordlike)
    nameless = [
        line
        for line, name, path in zip(table.index, table["speaker"], table["path"], strict=True)
        if name in wordlike
        and (NO_VALUE.fullmatch(name) or (numbered and casefolded(name) not in _parts(path)))
    ]
    if nameless:
        given = table["speaker"][nameless[0]]
        only = f", only '{given}', which stands for no value" if given else ""
        raise UserError(
            f"{table.attrs['source']}, line {some(nameless)}: no speaker{only}. "
            "Name one on every row."
        )


def _name_visits(table: pd.DataFrame) -> None:
    for column in (name for name in ("visit", "date") if name in table):
        table[column] = visit_names(table, column)
    if "date" in table:
        pairs = zip(texts(table, "visit"), table["date"], strict=True)
        table["visit"] = [name or day for name, day in pairs]


def _parts(path: str) -> list[str]:
    return re.split(r"[\W_]+", casefolded(path))


def _empty_gaps(table: pd.DataFrame) -> list[str]:
    notes = []
    for column in (name for name in ("text", "task", "label", "score") if name in table):
        is_gap = _is_no_text if column == "text" else is_missing
        if gaps := sorted(cell for cell in set(table[column]) if cell and is_gap(cell)):
            rows = table[column].isin(gaps)
            table.loc[rows, column] = ""
            note = f"In '{column}', {some(gaps)} is read as empty (line {some(table.index[rows])})."
            spoken = column == "text" and set(gaps) & set(EXPORTED_GAPS)
            notes.append(
                note + " If it is a word to say, write it in small letters." * bool(spoken)
            )
    return notes


def _is_no_text(cell: str) -> bool:
    return bool(NO_VALUE.fullmatch(cell)) or cell in EXPORTED_GAPS
