"""Write files whole or not at all, and read the archive's own tables back."""

import hashlib
import json
import math
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DIGITS = 6  # significant ones, in result tables
TEXT_COLUMNS = (
    "speaker", "visit", "recording", "label", "path", "text", "heard", "sex", "site", "reason",
)  # fmt: skip
# A spreadsheet runs a cell that starts with one of these; a leading apostrophe keeps it text.
_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r'])")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def move_together(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename each source to its target, in order. After any failure, all are moved back."""
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists() and target.exists():
                target.rename(source)
        raise


def write_bytes(path: Path, content: bytes) -> None:
    """Write the file whole. One that already holds `content` is left untouched."""
    if not (path.is_file() and path.read_bytes() == content):
        with replacing(path) as temporary:
            temporary.write_bytes(content)


def write_json(path: Path, value: Any, digits: int | None = None) -> None:
    """Write JSON with sorted keys, one value to a line, and null for an undefined number."""
    text = json.dumps(_plain(value, digits), indent=1, sort_keys=True, ensure_ascii=False)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_csv(path: Path, table: pd.DataFrame) -> None:
    text_columns = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{name: table[name].map(_as_text) for name in text_columns})
    text = safe.to_csv(index=False, float_format=f"%.{DIGITS}g", lineterminator="\n")
    write_bytes(path, text.encode())


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the digits that `write_csv` keeps, so that a figure follows from the file."""
    numbers = table.select_dtypes(float)
    return table.assign(**numbers.map(lambda value: float(f"{value:.{DIGITS}g}")))


def read_csv(path: Path) -> pd.DataFrame:
    """A table from `write_csv`. IDs stay text, and empty text is the empty string."""
    table = pd.read_csv(
        path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""]
    )
    for name in table.columns:
        if name in TEXT_COLUMNS or pd.api.types.is_string_dtype(table[name]):
            table[name] = table[name].fillna("").str.removeprefix("'")
    return table


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _as_text(cell: Any) -> Any:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _plain(value: Any, digits: int | None) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digits) for item in value]
    if isinstance(value, float):
        rounded = float(f"{value:.{digits}g}") if digits else value
        return rounded if math.isfinite(value) else None
    return value
