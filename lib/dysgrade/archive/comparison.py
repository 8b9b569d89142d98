"""Compare the values of two result files: to their last digit, or as far as rounding moves them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

LAST_DIGIT = 1.5e-6  # a figure that lies between two sixth decimals is rounded either way
MOVED = 0.02  # of the size of a value's list or column
SMALLEST_SIZE = 0.5  # of a short one, since a correlation or a p-value may lie near zero
LONG = 20  # values
MOST_MOVED = 0.1  # of a table's column, of a long list, or of the rest of a section

Place = tuple[str | int, ...]  # the keys and positions that lead to a value


def differences(a: Any, b: Any, tolerance: float = LAST_DIGIT) -> list[str]:
    """A line for each value that differs between two tables, or two contents of JSON."""
    first, second = dict(_values(a)), dict(_values(b))
    return [
        _line(place, first, second)
        for place in first | second
        if not _agree(first.get(place, ...), second.get(place, ...), tolerance)
    ]


def moved_parts(a: Any, b: Any) -> list[str]:
    """A line for each column or section in which more has moved than rounding explains."""
    first, second = dict(_values(a)), dict(_values(b))
    lists: dict[Place, list[Place]] = defaultdict(list)
    for place in first | second:
        lists[tuple(key for key in place if isinstance(key, str))].append(place)
    sizes: Counter[Place] = Counter()
    moved: dict[Place, list[Place]] = defaultdict(list)
    for name, places in lists.items():
        numbers = [first[p] for p in places if _is_number(first.get(p))]
        size = math.sqrt(np.mean(np.square(numbers, dtype=float))) if numbers else 0.0
        part, size = (name, size) if len(places) > LONG else (name[:1], max(size, SMALLEST_SIZE))
        sizes[part] += len(places)
        moved[part] += [
            p for p in places if not _agree(first.get(p, ...), second.get(p, ...), MOVED * size)
        ]
    # A table's row may be one speaker's or one class's, and any one of those can tip.
    whole = math.ceil if isinstance(a, pd.DataFrame) else math.floor
    return [
        f"{_line(places[0], first, second)} ({len(places)} of {sizes[part]} such values moved)"
        for part, places in moved.items()
        if len(places) > whole(MOST_MOVED * sizes[part])
    ]


def _values(content: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each value by its place. A table's row goes by its line, and an undefined number is None."""
    if isinstance(content, pd.DataFrame):
        content = {name: dict(enumerate(content[name].tolist(), 2)) for name in content}
    if isinstance(content, dict | list | tuple):
        for key, item in content.items() if isinstance(content, dict) else enumerate(content):
            yield from _values(item, (*place, key))
    else:
        yield place, None if _is_number(content) and not math.isfinite(content) else content


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _agree(a: Any, b: Any, tolerance: float) -> bool:
    return abs(a - b) <= tolerance if _is_number(a) and _is_number(b) else a == b


def _line(place: Place, first: dict[Place, Any], second: dict[Place, Any]) -> str:
    before, after = (str(values.get(place, "absent"))[:60] for values in (first, second))
    return f"{'.'.join(map(str, place))}: {before} -> {after}"
