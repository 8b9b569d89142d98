"""Read a CSV, TSV, XLSX or XLS table as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from math import nan
from pathlib import Path

import pandas as pd

from dysgrade.corpora.sheets.headers import likeliest_header
from dysgrade.corpora.sheets.workbooks import XLS_MARK, ZIP_MARK, Row, read_sheets
from dysgrade.errors import UserError, some

LARGEST_BYTES = 200_000_000  # of a text file, or of a workbook once unzipped
TITLE_ROWS = 30  # how far down the header may be
DELIMITERS = ",;\t"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
# What spreadsheets and people put for "no value". No ID, word or class is spelled so.
NO_VALUE = re.compile(
    r"#(n/a|nv|name\?|(ref|value|num|null|div/0|spill|calc)!)|n/a|n\.a\.?|<na>|[-\u2013\u2014.?]*"
    r"|[\"\u201c\u201d\u3003]",  # a ditto mark
    re.IGNORECASE,
)
# These mean "no value" too, but only where they cannot be an ID or a word.
NO_VALUE_WORDS = ("na", "nan", "null", "missing", "unknown")
# Pasted text and exports carry these, and they would make two IDs or classes of one.
INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))


def read_table(path: Path, required: Sequence[str], sheet: str | None = None) -> pd.DataFrame:
    """The first table that `read_tables` gives."""
    return read_tables(path, required, sheet)[0]


def read_tables(
    source: Path | pd.DataFrame,
    required: Sequence[str],
    sheet: str | None = None,
    meaning: Callable[[str], str] = str,
) -> list[pd.DataFrame]:
    """A table for each visible sheet that has the required columns, or for the named sheet.

    Each holds stripped strings under lower-cased headers, indexed by line number. Its header is
    the first row that names every required column, by the `meaning` of its cells. Its `attrs` are
    `source`, `sheet` (empty for a text file), `other_sheets` (the visible ones that hold anything)
    and `hidden_sheets`.
    """
    path = Path("The DataFrame") if isinstance(source, pd.DataFrame) else source
    wanted = {_header(name) for name in required}
    seen: list[list[str]] = []

    def table_in(rows: Iterable[Row], name: str) -> pd.DataFrame | None:
        cleaned = ((line, [c.translate(INVISIBLE).strip() for c in cells]) for line, cells in rows)
        filled = (row for row in cleaned if any(row[1]))
        top = list(islice(filled, TITLE_ROWS))
        headers = [[_header(cell) for cell in cells] for _, cells in top]
        seen.extend([cell for cell in cells if cell] for cells in headers)
        fitting = (i for i, cells in enumerate(headers) if wanted <= set(map(meaning, cells)))
        position = next(fitting, None) if wanted else likeliest_header(headers)
        if position is None:
            return None
        names = headers[position]
        below = headers[position + 1] if position + 1 < len(top) else []
        if wanted and wanted <= set(map(meaning, below)):  # a header of two rows
            names = [b or a for a, b in zip_longest(names, below, fillvalue="")]
            position += 1
        return _frame(path, name, names, [*top[position + 1 :], *filled])

    visible: dict[str, list[Row]] = {}
    hidden: list[str] = []
    if isinstance(source, pd.DataFrame):
        found = [t for t in [table_in(_frame_rows(source), "")] if t is not None]
    elif _is_workbook(path):
        visible, hidden = _sheets(path, sheet)
        found = [t for name, rows in visible.items() if (t := table_in(rows, name)) is not None]
    else:
        tries = (table_in(rows, "") for rows in _delimited(path))
        found = list(islice((table for table in tries if table is not None), 1))
    if not found:
        unread = f" Hidden sheets are not read: {some(hidden)}." if hidden else ""
        raise UserError(f"{path} {_fault(seen, wanted, meaning)}{unread}")
    for table in found:
        others = [name for name, rows in visible.items() if rows and name != table.attrs["sheet"]]
        table.attrs |= {"other_sheets": others, "hidden_sheets": hidden}
    return [table for table in found if len(table)] or found


def is_missing(cell: str) -> bool:
    """Whether a cell that cannot hold an ID or a word is empty or says that it has no value."""
    return bool(NO_VALUE.fullmatch(cell)) or cell.lower() in NO_VALUE_WORDS


def number(cell: str, unit: str = "%") -> float:
    """The number in a cell, which may end in the pattern `unit`; NaN where it has no value."""
    if is_missing(cell) or cell.lower() == "none":
        return nan
    found = re.fullmatch(rf"({NUMBER.pattern})\s*(?i:{unit})?", cell.replace("\u2212", "-"))
    if not found:
        raise ValueError(f"'{cell}' is not a number")
    return float(found[1].replace(",", "."))


def numbers(
    table: pd.DataFrame,
    column: str,
    parse: Callable[[str], float] = number,
    expected: str = "a number",
) -> pd.Series:
    """A column as floats, with 85% as 85. Empty cells, and a column that is absent, are NaN."""
    if column not in table:
        return pd.Series(nan, index=table.index, name=column)
    cells, source = table[column], table.attrs.get("source", "The table")
    parsed = {}
    for cell in cells.unique():
        try:
            parsed[cell] = parse(cell)
        except ValueError:
            wrong = f"'{cell}' (line {cells.index[cells == cell][0]})"
            raise UserError(
                f"{source}: '{column}' must be {expected} or empty, not {wrong}."
            ) from None
    values = cells.map(parsed).astype(float)
    if doubt := _ambiguity(cells, values):
        raise UserError(f"{source}: '{column}' has {doubt}")
    return values


def _ambiguity(cells: pd.Series, values: pd.Series) -> str:
    """A cell whose neighbours show that it may be on another scale, with the way on; else ''."""
    percent = cells.str.endswith("%")
    if percent.any() and 0 < values[~percent].max() <= 1:
        line = values[~percent].idxmax()
        return (
            f"'{cells[percent].iloc[0]}' and '{cells[line]}' (line {line}), which may be a "
            "fraction or a percentage. Write them all with %."
        )
    for mark, other in (",.", ".,"):
        grouped = cells[cells.str.match(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}(\D|$)")]
        if len(grouped) and len(others := cells[cells.str.contains(rf"\d[{other}]\d")]):
            return (
                f"'{others.iloc[0]}' and '{grouped.iloc[0]}' (line {grouped.index[0]}), which may "
                "be in thousands. Use one decimal mark, and none between thousands."
            )
    return ""


def read_text(path: Path) -> str:
    """A user's UTF-8 file, with every kind of line end as a newline."""
    try:
        _check_size(path, path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is not UTF-8 text. If it is a table, save it as 'CSV UTF-8' or as .xlsx."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_BYTES:
        raise UserError(f"{path} holds over {LARGEST_BYTES // 10**6} MB, too much for a table.")


def _header(cell: str) -> str:
    return " ".join(cell.lower().split())


def _fault(seen: list[list[str]], wanted: set[str], meaning: Callable[[str], str]) -> str:
    if not seen:
        return "is empty."
    nearest = max(seen, key=lambda names: (len(wanted & set(map(meaning, names))), len(names)))
    if not wanted and len(nearest) > 1:
        return "has no header. Add a first row that names each column."
    absent = sorted(wanted - set(map(meaning, nearest)))
    missing = f"the column {some(absent)}" if wanted else "a second column"
    found = some((f"'{name[:40]}'" for name in nearest), 12)
    return f"lacks {missing}. Its header has: {found}. Add or rename a column."


def _is_workbook(path: Path) -> bool:
    """By content, since databases export text as .xls."""
    try:
        with path.open("rb") as file:
            return file.read(4) in (ZIP_MARK, XLS_MARK) or path.suffix.lower() == ".xlsx"
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _sheets(path: Path, name: str | None) -> tuple[dict[str, list[Row]], list[str]]:
    """The rows of the named sheet or of every visible one, and the hidden ones' names."""
    sheets = read_sheets(path, partial(_check_size, path))
    if name is None:
        hidden = [sheet.name for sheet in sheets if sheet.hidden]
        return {sheet.name: sheet.rows() for sheet in sheets if not sheet.hidden}, hidden
    if named := {s.name: s.rows() for s in sheets if _header(s.name) == _header(name)}:
        return named, []
    raise UserError(f"{path} has no sheet '{name}', only {some(s.name for s in sheets)}.")


def _frame_rows(frame: pd.DataFrame) -> Iterator[Row]:
    """Numbered as the lines of its CSV file would be. A named index is a column."""
    named = [name for name in frame.index.names if name and name not in frame]
    frame = frame.reset_index(named) if named else frame
    yield 1, [str(name) for name in frame.columns]
    for line, cells in enumerate(frame.astype(object).where(frame.notna(), "").to_numpy(), 2):
        yield line, [str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in cells]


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
            yield start, cells
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Is a quote left open?") from None
    if last:
        raise UserError(f"{path}, line {start}: a quote is opened and never closed.")


def _frame(path: Path, sheet: str, names: list[str], rows: list[Row]) -> pd.DataFrame:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        where = f"{path}, sheet '{sheet}'," if sheet else path
        raise UserError(f"{where} has the column '{twice[0]}' twice. Rename or remove one.")
    if not sheet and (long := [line for line, cells in rows if any(cells[len(names) :])]):
        raise UserError(
            f"{path}, line {some(long)}: more cells than the header has. "
            "Put quotes around a cell that holds the separator, or give its column a header."
        )
    named = {i: name for i, name in enumerate(names) if name}
    body = {line: [cells[i] if i < len(cells) else "" for i in named] for line, cells in rows}
    header = list(named.values())
    # Joined files and printed lists repeat their header.
    body = {
        line: cells
        for line, cells in body.items()
        if any(cells) and (_header(cells[0]) != header[0] or list(map(_header, cells)) != header)
    }
    index = pd.Index(list(body), name="line")
    table = pd.DataFrame(list(body.values()), index=index, columns=header, dtype=str)
    table.attrs |= {"source": str(path), "sheet": sheet}
    return table
