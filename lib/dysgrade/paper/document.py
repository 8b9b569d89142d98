"""The blocks that the paper's results are made of, and how numbers are written in them.

Blocks reach Typst as JSON strings, which it never reads as markup, so users' text stays text.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

UNDEFINED = "\N{EN DASH}"
SYNTHETIC = "synthetic speech"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    text: str
    alert: bool = False  # set off in a box


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Column:
    title: str
    kind: str = "number"  # or "text", or "estimate": a number, then its interval
    group: str = ""  # a heading over neighbouring columns


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    bold: Sequence[int] = ()  # rows
    synthetic: bool = False


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes


Block = Heading | Paragraph | Bullets | Table | Picture


def number(value: float | None, decimals: int = 3, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    shown = round(value, decimals) + 0.0  # adding zero turns -0.0 into 0.0
    sign = "+" if signed and shown else ""
    return f"{shown:{sign},.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def count(value: float | None) -> str:
    """A count, which a mean over repeats can make fractional."""
    return number(value, 0 if value is None or float(value).is_integer() else 1)


def with_interval(
    value: float | None, interval: Sequence[float | None] | None, signed: bool = False
) -> str:
    if value is None or not interval or None in interval:
        return number(value, signed=signed)
    # A difference needs the third decimal, to show on which side of zero an end lies.
    low, high = (number(end, 3 if signed else 2) for end in interval)
    return f"{number(value, signed=signed)} [{low}, {high}]"


def estimate(scores: Mapping[str, Any], metric: str) -> str:
    """A metric of one level of summary.json, with its interval."""
    return with_interval(scores.get(metric), scores.get("intervals", {}).get(metric))


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that XML and LaTeX refuse."""
    return "".join(character if character.isprintable() else " " for character in text)
