"""Read a CSV, TSV or XLSX table as people save them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import pandas as pd

from dysgrade.errors import UserError, some

LARGEST_BYTES = 200_000_000  # of a text file, or of a workbook once unzipped
TITLE_ROWS = 30  # how far down the header may be
WORKBOOKS = (".xlsx", ".xlsm")
DELIMITERS = ",;\t"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
NO_NUMBER = ("", "na", "n/a", "nan", "-")

Row = tuple[int, list[str]]  # a line number and its cells


def read_table(path: Path, required: Sequence[str], sheet: str | None = None) -> pd.DataFrame:
    """Stripped strings under lower-cased headers, indexed by the file's line numbers.

    The header is the first row that names every required column or, where none is required,
    the first row as full as most. Without `sheet`, the first sheet with such a row is read.
    """
    wanted = {_header(name) for name in required}
    is_workbook = path.suffix.lower() in WORKBOOKS
    seen: list[list[str]] = []
    for rows in _sheets(path, sheet) if is_workbook else _delimited(path):
        filled = (row for row in rows if any(row[1]))
        top = list(islice(filled, TITLE_ROWS))
        widths = multimode(sum(map(bool, cells)) for _, cells in top)
        for position, (_, cells) in enumerate(top):
            names = [_header(cell) for cell in cells]
            seen.append([name for name in names if name])
            if wanted <= set(names) and (wanted or len(seen[-1]) >= max(2, *widths)):
                return _frame(path, names, [*top[position + 1 :], *filled])
    if not seen:
        raise UserError(f"{path} is empty.")
    nearest = max(seen, key=lambda names: (len(wanted & set(names)), len(names)))
    missing = f"the column {some(sorted(wanted - set(nearest)))}" if wanted else "a second column"
    found = some((f"'{name[:40]}'" for name in nearest), 12)
    raise UserError(f"{path} lacks {missing}. Its header has: {found}. Add or rename a column.")


def numbers(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as floats. Empty cells, and a column that is absent, are NaN."""
    if column not in table:
        return pd.Series(float("nan"), index=table.index, name=column)
    cells = table[column]
    given = ~cells.str.lower().isin(NO_NUMBER)
    wrong = [f"'{v}' (line {line})" for line, v in cells[given].items() if not NUMBER.fullmatch(v)]
    if wrong:
        raise UserError(
            f"{table.attrs.get('source', 'The table')}: '{column}' must be a number or empty, "
            f"not {some(wrong)}."
        )
    return cells.str.replace(",", ".").where(given, "nan").astype(float)


def read_text(path: Path) -> str:
    """A user's UTF-8 file, with every kind of line end as a newline."""
    try:
        _check_size(path, path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_BYTES:
        raise UserError(f"{path} holds over {LARGEST_BYTES // 10**6} MB, too much for a table.")


def _header(cell: str) -> str:
    return " ".join(cell.lower().split())


def _delimited(path: Path) -> Iterator[Iterator[Row]]:
    """The file under each delimiter, first the one that splits most of its top lines."""
    text = read_text(path)
    top = text.split("\n", TITLE_ROWS)[:TITLE_ROWS]
    for delimiter in sorted(DELIMITERS, key=lambda d: (-sum(d in line for line in top), d == ",")):
        yield _split(path, text, delimiter)


def _split(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    # The last line shows whether a quote was left open, which would swallow the rows after it.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    line, last = 1, []
    try:
        for cells in reader:
            start, line, last = line, reader.line_num + 1, cells
            yield start, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Is a quote left open?") from None
    if last:
        raise UserError(f"{path}, line {start}: a quote is opened and never closed.")


def _sheets(path: Path, sheet: str | None) -> Iterator[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise UserError(f"Cannot read {path} as an .xlsx workbook: {error}") from None
    pages = [p for p in book.worksheets if sheet is None or _header(p.title) == _header(sheet)]
    if not pages:
        raise UserError(f"{path} has no sheet '{sheet}', only {some(book.sheetnames)}.")
    for page in pages:
        page.reset_dimensions()  # some programs record them wrongly
        yield ((n, [_shown(cell) for cell in row]) for n, row in enumerate(page.iter_rows(), 1))


def _shown(cell: Any) -> str:
    """A cell's value as text. The number 7 in the format 000 is the ID 007."""
    value = cell.value
    if type(value) in (int, float) and float(value).is_integer():
        digits = cell.number_format or ""
        return str(int(value)).zfill(len(digits) if set(digits) == {"0"} else 0)
    return "" if value is None else str(value).strip()


def _frame(path: Path, names: list[str], rows: list[Row]) -> pd.DataFrame:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UserError(f"{path} has the column '{twice[0]}' twice. Rename or remove one.")
    is_text = path.suffix.lower() not in WORKBOOKS
    if is_text and (long := [line for line, cells in rows if any(cells[len(names) :])]):
        raise UserError(
            f"{path}, line {some(long)}: more cells than the header has. "
            "Put quotes around a cell that holds the separator."
        )
    columns = {
        name: [cells[i] if i < len(cells) else "" for _, cells in rows]
        for i, name in enumerate(names)
        if name
    }
    table = pd.DataFrame(
        columns, index=pd.Index([line for line, _ in rows], name="line"), dtype=str
    )
    table.attrs["source"] = str(path)
    return table
