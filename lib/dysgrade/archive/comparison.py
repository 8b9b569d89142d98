"""Compare two copies of a run's results. Text and whole numbers must be equal."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.files import read_csv, read_json

# Room for another processor's float32 rounding, and none for an edited second decimal.
ABSOLUTE_TOLERANCE = 5e-4
RELATIVE_TOLERANCE = 5e-4
NOT_COMPARED = ("provenance.json",)


def compare_results(stored: Path, recomputed: Path) -> list[str]:
    """One line per difference."""
    ours, theirs = (
        {p.relative_to(root) for p in root.rglob("*") if p.suffix in (".csv", ".json")}
        for root in (stored, recomputed)
    )
    lines = [
        f"{name}: {'not recomputed' if name in ours else 'not stored'}" for name in ours ^ theirs
    ]
    for name in ours & theirs:
        a, b = stored / name, recomputed / name
        if name.name not in NOT_COMPARED and a.read_bytes() != b.read_bytes():
            try:
                lines += _differences(_content(a), _content(b), f"{name}: ")
            except ValueError:
                lines.append(f"{name}: damaged")
    return sorted(lines)


def _content(path: Path) -> Any:
    if path.suffix == ".json":
        return read_json(path)
    table = read_csv(path)
    table.index = pd.Index([f"line {row + 2}" for row in range(len(table))])
    return table.to_dict()


def _differences(a: Any, b: Any, where: str) -> Iterator[str]:
    if isinstance(a, list) and isinstance(b, list):
        a, b = dict(enumerate(a)), dict(enumerate(b))
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a.keys() | b.keys():
            yield from _differences(a.get(key, "absent"), b.get(key, "absent"), f"{where}{key}.")
    elif not _agree(a, b):
        yield f"{where[:-1]}: {a} -> {b}"


def _agree(a: Any, b: Any) -> bool:
    if {type(a), type(b)} in ({float}, {float, int}):
        close = math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        return close or (math.isnan(a) and math.isnan(b))
    return a == b
