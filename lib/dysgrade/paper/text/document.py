"""The blocks that a paper is made of.

Blocks reach Typst as JSON strings, which it never reads as markup, so users' text stays text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from dysgrade.paper.text.wording import Number

SYNTHETIC = "synthetic speech"
Cell = str | Number


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    name: str = ""  # by which the text refers to it


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # a heading at the start of its first line
    alert: bool = False  # set off in a box


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Column:
    title: str
    # An estimate has an interval. A label is text that is printed once for a run of equal rows.
    kind: Literal["number", "estimate", "text", "label"] = "number"
    group: str = ""  # a heading over neighbouring columns

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "estimate")


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    bold: Sequence[int] = ()  # rows
    synthetic: bool = False
    wide: bool = True  # or else it fits one of the paper's two columns

    def pruned(self) -> Self:
        """Without the rows and columns of numbers in which there is no number."""
        numeric = [at for at, column in enumerate(self.columns) if column.is_numeric]
        rows = [n for n, row in enumerate(self.rows) if not numeric or any(row[c] for c in numeric)]
        kept = [c for c in range(len(self.columns)) if any(self.rows[n][c] for n in rows)]
        return replace(
            self,
            columns=[self.columns[c] for c in kept],
            rows=[[self.rows[n][c] for c in kept] for n in rows],
            bold=[rows.index(n) for n in self.bold if n in rows],
        )

    def printed(self) -> list[list[str]]:
        """The cells as a reader sees them."""
        shown = [list(map(str, row)) for row in self.rows]
        for above, row, cells in zip(self.rows, self.rows[1:], shown[1:], strict=False):
            for at, column in enumerate(self.columns):
                if column.kind == "label" and row[: at + 1] == above[: at + 1]:
                    cells[at] = ""
        return shown


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    draw: Callable[[], bytes]  # gives SVG; checking the text need not wait for it
    wide: bool = True


Exhibit = Table | Picture
Block = Heading | Paragraph | Bullets | Exhibit


def has_content(block: Block) -> bool:
    match block:
        case Table(rows=content) | Bullets(items=content) | Paragraph(text=content):
            return bool(content)
    return True


def paragraph(*sentences: str, lead: str = "") -> Paragraph:
    """Those of the sentences that are not empty."""
    return Paragraph(" ".join(filter(None, sentences)), lead)


def section(heading: Heading, *blocks: Block) -> list[Block]:
    """The heading and its blocks, or nothing if they are all empty."""
    content = list(filter(has_content, blocks))
    return [heading, *content] if content else []
