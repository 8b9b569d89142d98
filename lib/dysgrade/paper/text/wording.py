"""How numbers and lists are written."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

UNDEFINED = "\N{EN DASH}"
TIE = "\N{NO-BREAK SPACE}"
SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True)
class Number:
    """A table's cell, which is printed rounded and saved as numbers. It is false if undefined."""

    value: float | None
    interval: Sequence[float | None] | None = None
    decimals: int | None = 3  # None for a count
    signed: bool = False

    def __bool__(self) -> bool:
        return self.value is not None and math.isfinite(self.value)

    def __str__(self) -> str:
        if self.decimals is None:
            return count(self.value)
        return with_interval(self.value, self.interval, self.decimals, self.signed)


def tally(value: float | None) -> Number:
    return Number(value, decimals=None)


def estimate(scores: Mapping[str, Any], metric: str, decimals: int = 3) -> Number:
    """A metric of one level of summary.json, with its interval."""
    return Number(scores.get(metric), scores.get("intervals", {}).get(metric), decimals)


def number(value: float | None, decimals: int = 3, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    shown = round(value, decimals) + 0.0  # adding zero turns -0.0 into 0.0
    sign = "+" if signed and shown else ""
    return f"{shown:{sign},.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def count(value: float | None) -> str:
    """A count, which a mean over repeats can make fractional."""
    return number(value, 0 if value is None or round(float(value), 1).is_integer() else 1)


def percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    shown = f"{share:.0%}"
    return {"0%": "under 1%", "100%": "over 99%"}.get(shown, shown) if 0 < share < 1 else shown


def with_interval(
    value: float | None,
    interval: Sequence[float | None] | None,
    decimals: int = 3,
    signed: bool = False,
) -> str:
    if value is None or not interval or None in interval:
        return number(value, decimals, signed)
    # A difference needs all its decimals, to show on which side of zero an end lies.
    low, high = (number(end, decimals if signed else min(decimals, 2)) for end in interval)
    return f"{number(value, decimals, signed)} [{low},{TIE}{high}]"


def equals(symbol: str, value: object) -> str:
    return f"{symbol}{TIE}={TIE}{value}"


def p_value(p: float) -> str:
    return equals("p", number(p)) if p >= 0.0005 else f"p{TIE}<{TIE}0.001"


def listed(items: Iterable[str], word: str = "and") -> str:
    """A comma goes before the last item where an item is a list itself."""
    *first, last = [*filter(None, items)] or [""]
    comma = "," * any(mark in item for item in (*first, last) for mark in (" and ", " or ", ", "))
    return f"{', '.join(first)}{comma} {word} {last}" if first else last


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def spelled(amount: int, noun: str = "") -> str:
    """A small count in words."""
    word = SMALL_NUMBERS[amount] if amount < len(SMALL_NUMBERS) else f"{amount:,}"
    return f"{word} {noun}{'' if amount == 1 else 's'}" if noun else word


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapital(text: str) -> str:
    return text[:1].lower() + text[1:]


def sentence(text: str) -> str:
    """With a capital and a full stop. Nothing stays nothing."""
    return capital(text) + "." * (bool(text) and not text.endswith((".", "?", "!")))


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that XML and LaTeX refuse."""
    return "".join(character if character.isprintable() else " " for character in text)
