"""A table as LaTeX, for another paper, and as a frame for CSV."""

from itertools import groupby

import pandas as pd

from dysgrade.evaluation.summary import DECIMALS
from dysgrade.paper.text.document import Cell, Table
from dysgrade.paper.text.wording import UNDEFINED, Number, one_line

_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # After a row's closing \\, LaTeX reads these as its options.
        **{option: f"{{{option}}}" for option in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{MINUS SIGN}": "$-$",
        UNDEFINED: "--",
        "\N{GREEK CAPITAL LETTER DELTA}": r"$\Delta$",
    }
)


def as_latex(table: Table) -> str:
    """A table environment that needs booktabs and graphicx. It shrinks if it is too wide."""
    alignment = "".join("r" if column.kind == "number" else "l" for column in table.columns)
    lines = [
        r"\begin{table}\centering\footnotesize",
        rf"\caption{{{_escape(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *_group_lines(table),
        _row([_escape(column.title) for column in table.columns]),
        r"\midrule",
        *(
            _row([rf"\textbf{{{_escape(c)}}}" if index in table.bold else _escape(c) for c in row])
            for index, row in enumerate(table.printed())
        ),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)


def as_frame(table: Table) -> pd.DataFrame:
    """Plain numbers, with a column for each end of an interval.

    A CSV file has no caption, so synthetic speech is named in a column.
    """
    frame = pd.DataFrame()
    for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=False):
        title = ": ".join(filter(None, [column.group, column.title]))
        if not column.is_numeric:
            frame[title] = list(cells)
            continue
        titles = [title, f"{title}, low", f"{title}, high"][: 3 if column.kind == "estimate" else 1]
        for name, values in zip(titles, zip(*map(_numbers, cells), strict=True), strict=False):
            frame[name] = pd.Series(values, dtype=float).round(DECIMALS) + 0.0
    return frame.assign(Speech="synthetic") if table.synthetic else frame


def _numbers(cell: Cell) -> list[float | None]:
    if not isinstance(cell, Number):
        return [None] * 3
    return [cell.value, *(cell.interval or [None] * 2)]


def _group_lines(table: Table) -> list[str]:
    cells, rules, first = [], [], 1
    for group, columns in groupby(column.group for column in table.columns):
        width = len(list(columns))
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    return [_row(cells), "".join(rules)] if rules else []


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return one_line(text).translate(_ESCAPES)
