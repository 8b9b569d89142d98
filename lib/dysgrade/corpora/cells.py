"""What the cells of a user's table mean."""

import re
from collections.abc import Mapping
from typing import TypeVar

import pandas as pd

from dysgrade.corpora.folders import fold
from dysgrade.corpora.tables import NUMBER
from dysgrade.errors import UserError, some
from dysgrade.studies.settings import TASKS

Meaning = TypeVar("Meaning")

SEXES = {
    **dict.fromkeys(("f", "female", "w", "woman"), "f"),
    **dict.fromkeys(("m", "male", "man"), "m"),
    **dict.fromkeys(("x", "other", "unknown", "na", "n/a", "-"), ""),
}
YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x", "control"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
}


def texts(table: pd.DataFrame, column: str) -> list[str]:
    """A column's cells, all empty where the table lacks it."""
    return table[column].tolist() if column in table else [""] * len(table)


def choices(
    table: pd.DataFrame, column: str, meanings: Mapping[str, Meaning]
) -> list[Meaning | None]:
    """What each cell of a column means; None for an empty one."""
    cells = [cell.lower() for cell in texts(table, column)]
    wrong = [
        f"'{cell}' (line {line})"
        for line, cell in zip(table.index, cells, strict=True)
        if cell and cell not in meanings
    ]
    if wrong:
        raise UserError(
            f"{table.attrs['source']}: '{column}' must be empty or one of "
            f"{', '.join(meanings)}, not {some(wrong)}."
        )
    return [meanings.get(cell) for cell in cells]


def task_named(cell: str) -> str:
    """The task that a cell such as 'A', '/a/' or 'pa-ta-ka' names, or ''."""
    name = re.sub(r"[\W_]", "", cell.lower())
    return name if name in TASKS else ""


def label_number(label: str) -> float | None:
    return float(label.replace(",", ".")) if NUMBER.fullmatch(label) else None


def label_key(label: str) -> str:
    """Equal for the spellings of one class: 'Very_Low' and 'very low', or 1 and 1.0."""
    number = label_number(label)
    return fold(label.replace("_", " ")) if number is None else repr(number)
