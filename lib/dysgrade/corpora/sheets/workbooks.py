"""The sheets of an .xlsx or .xls workbook, as the text that their cells show."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from dysgrade.errors import UserError

ZIP_MARK, XLS_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
LITERAL_IN_A_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]{3,}\]')

Row = tuple[int, list[str]]  # a line number and its cells
Merge = tuple[int, int, int]  # a merged cell's first line, last line and column index


@dataclass(frozen=True)
class Sheet:
    name: str
    hidden: bool
    rows: Callable[[], list[Row]]  # the filled ones, read when asked for


def read_sheets(path: Path, check_size: Callable[[int], None]) -> list[Sheet]:
    """Every sheet, in order. `check_size` is given the bytes that reading would take."""
    check_size(path.stat().st_size)
    content = path.read_bytes()
    if content.startswith(XLS_MARK):
        return _guarded(path, lambda: _xls_sheets(content))
    return _guarded(path, lambda: _xlsx_sheets(path, content, check_size))


def _guarded(path: Path, read: Callable[[], list[Any]]) -> list[Any]:
    try:
        return read()
    except UserError:
        raise
    except Exception as error:  # on a damaged file, both libraries raise whatever they meet
        raise UserError(
            f"Cannot read {path} as a workbook ({error}). Save it as .xlsx, with no password."
        ) from None


def _xlsx_sheets(path: Path, content: bytes, check_size: Callable[[int], None]) -> list[Sheet]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return [
        Sheet(
            page.title,
            page.sheet_state != "visible",
            partial(_guarded, path, partial(_xlsx_rows, path, page)),
        )
        for page in book.worksheets
    ]


def _xlsx_rows(path: Path, page: Any) -> list[Row]:
    from openpyxl.utils import range_boundaries

    merges = []
    # Read-only openpyxl tells neither of these, and its full mode takes gigabytes on long sheets.
    with page._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                column, first, _, last = range_boundaries(element.attrib["ref"])
                merges.append((first, last, column - 1))
            elif tag == "c" and _is_uncomputed(element):
                raise UserError(
                    f"{path}, sheet '{page.title}': the formula in {element.get('r')} has no "
                    "value yet. Open the workbook in a spreadsheet program and save it."
                )
            elif tag == "row":
                element.clear()
    page.reset_dimensions()  # some programs record them wrongly
    cells = ([_shown(c.value, c.number_format or "") for c in row] for row in page.iter_rows())
    return _filled(cells, merges)


def _is_uncomputed(cell: Any) -> bool:
    return cell.find("{*}f") is not None and not cell.findtext("{*}v") and cell.get("t") != "str"


def _xls_sheets(content: bytes) -> list[Sheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    return [Sheet(p.name, bool(p.visibility), partial(_xls_rows, book, p)) for p in book.sheets()]


def _xls_rows(book: Any, page: Any) -> list[Row]:
    import xlrd

    def shown(cell: Any) -> str:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return str(bool(value))
        if isinstance(value, str):
            return value.strip()
        form = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
        if cell.ctype == xlrd.XL_CELL_DATE:
            is_span = value < 1 or "[h" in form.lower()
            value = timedelta(value) if is_span else xlrd.xldate_as_datetime(value, book.datemode)
        return _shown(value, form)

    merges = [(first + 1, last, column) for first, last, column, _ in page.merged_cells]
    return _filled(([shown(cell) for cell in row] for row in page.get_rows()), merges)


def _filled(cells: Iterable[list[str]], merges: list[Merge]) -> list[Row]:
    """The rows that hold anything. A cell merged downwards stands on each row that it covers."""
    rows = {line: row for line, row in enumerate(cells, 1) if any(row)}
    end = max(rows, default=0)
    for first, last, column in merges:
        value = "".join(rows.get(first, [])[column : column + 1])
        for line in range(first + 1, min(last, end) + 1):
            if row := rows.get(line):
                row.extend([""] * (column + 1 - len(row)))
                row[column] = value
    return list(rows.items())


def _shown(value: Any, number_format: str) -> str:
    """A cell as text: 7 in the format 000 is '007', and 0.85 in the format 0% is '85%'."""
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value).strip()
    form = LITERAL_IN_A_FORMAT.sub("", number_format).lower()
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return _clock(value, shows_seconds="s" in form)
    if not isinstance(value, int | float):
        return str(value).removesuffix(" 00:00:00")
    if "%" in form:
        return f"{value * 100:.12g}%"
    if not float(value).is_integer():
        return str(value)
    # A format such as "P"000 is part of an ID.
    padded = re.fullmatch(r'(?:"([^"]*)"|\\([A-Za-z]))?(0+)', number_format)
    if not padded:
        return str(int(value))
    return (padded[1] or padded[2] or "") + str(int(value)).zfill(len(padded[3]))


def _clock(span: timedelta, shows_seconds: bool) -> str:
    """Excel keeps a typed 1:05 as an hour and five minutes, so it goes back to '1:05'."""
    minutes, seconds = divmod(round(span.total_seconds(), 3), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    if not (shows_seconds or seconds):
        return clock
    return f"{clock}:{seconds:06.3f}".rstrip("0").removesuffix(".")
