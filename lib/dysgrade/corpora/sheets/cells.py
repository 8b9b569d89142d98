"""What the cells of a user's table mean."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.sheets.tables import NUMBER, is_missing, number, numbers
from dysgrade.errors import UserError, some
from dysgrade.studies.settings import TASKS

SEXES = {
    **dict.fromkeys(("f", "female", "w", "woman"), "f"),
    **dict.fromkeys(("m", "male", "man"), "m"),
    **dict.fromkeys(("x", "other", "d", "diverse", "non-binary", "nonbinary"), ""),
}
YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x", "control"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "patient", "case"), False),
}
CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
SECONDS_IN = {"ms": 0.001, "min": 60.0, "s|secs?|seconds?": 1.0}
OLDEST = 120  # beyond it, an age is a year of birth or a code for "unknown"


def texts(table: pd.DataFrame, column: str) -> list[str]:
    """A column's cells, all empty where the table lacks it."""
    return table[column].tolist() if column in table else [""] * len(table)


def choices[Meaning](
    table: pd.DataFrame, column: str, meanings: Mapping[str, Meaning]
) -> list[Meaning | None]:
    """What each cell of a column means; None for an empty one."""
    cells = [casefolded(cell).removesuffix(".") for cell in texts(table, column)]
    wrong = [
        f"'{cell}' (line {line})"
        for line, cell in zip(table.index, cells, strict=True)
        if cell not in meanings and not is_missing(cell)
    ]
    if wrong:
        raise UserError(
            f"{table.attrs['source']}: '{column}' must be empty or one of "
            f"{', '.join(meanings)}, not {some(wrong)}."
        )
    return [meanings.get(cell) for cell in cells]


def seconds(cell: str) -> float:
    """The seconds in '65', '65 s', '1:05' or '1:02:03.5'; NaN if empty, else a ValueError."""
    cell = casefolded(cell)
    if cell.startswith("#"):  # as an empty cell, a failed formula would take in the whole file
        raise ValueError(f"'{cell}' is not a number")
    if clock := CLOCK.fullmatch(cell):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + number(clock[3])
    unit = next((u for u in SECONDS_IN if re.search(f"(?i)({u})$", cell)), "")
    return round(number(cell, unit) * SECONDS_IN.get(unit, 1.0), 9)


def times(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as seconds."""
    return numbers(table, column, seconds, "seconds into the file, such as 65 or 1:05,")


def ages(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as years, from cells such as '67', '67y' and '67 years'."""
    return numbers(table, column, _years, f"years from 0 to {OLDEST}")


def _years(cell: str) -> float:
    years = number(cell, r"(y|yrs?|years?)\.?( old)?|y[./]?o\.?")
    if years < 0 or years > OLDEST:
        raise ValueError(f"'{cell}' is no age")
    return years


def task_named(cell: str) -> str:
    """The task that a cell such as 'A', '/a/' or 'pa-ta-ka' names, or ''."""
    name = re.sub(r"[\W_]", "", casefolded(cell))
    return name if name in TASKS else ""


def one_spelling(ids: Iterable[str]) -> tuple[list[str], list[str]]:
    """Speakers' IDs, each as it is first spelled, and a note on those that changed.

    'P1' and 'p1' left apart would put one person on both sides of a fold.
    """
    names, first = list(ids), dict[str, str]()
    spelling = {name: first.setdefault(casefolded(name), name) for name in dict.fromkeys(names)}
    changed = [f"{kept} and {name}" for name, kept in spelling.items() if name != kept]
    note = f"IDs that differ only in letter case are one speaker: {some(changed)}."
    return [spelling[name] for name in names], [note] if changed else []


def site_names(cells: Iterable[str]) -> list[str]:
    """Each cell's site, as it is first spelled whatever the letter case, or ''."""
    return one_spelling("" if is_missing(cell) else " ".join(cell.split()) for cell in cells)[0]


def label_number(label: str) -> float | None:
    return float(label.replace(",", ".")) if NUMBER.fullmatch(label) else None


def label_key(label: str) -> str:
    """A key that a class's spellings share: 'Very_Low' and 'very low.', or 1 and 1.0."""
    name = casefolded(label.replace("_", " ")).removesuffix(".")
    value = label_number(name)
    return name if value is None else repr(value)
