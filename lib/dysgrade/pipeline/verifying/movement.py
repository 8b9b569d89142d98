"""How far a model's predictions moved between two computations, and how far rounding may move them.

Rounding moves most predictions by next to nothing, and a few by a step: where it tips a fold's
choice or a decision. A change of method moves most of them. So the steps are counted, and the rest
is averaged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.evaluation.index import Entry, read_result
from dysgrade.evaluation.predictions import probability_columns
from dysgrade.pipeline.verifying.tolerances import Tolerance

FOLD = ["repeat", "fold"]
ROW = ["level", *FOLD, "speaker", "visit", "recording"]
LABELS = ["truth", "true_score"]
SCORES = ["score", "score_low", "score_high"]


@dataclass(frozen=True)
class Movement:
    entry: Entry
    tolerance: Tolerance
    faults: Sequence[str]  # but for tipped folds, which are judged for a whole method
    rows: int = 0
    changed_decisions: int = 0
    folds: int = 0  # that make a choice
    tipped_folds: int = 0
    mean: float = 0.0


def movement(entry: Entry, stored: Path, recomputed: Path, tolerance: Tolerance) -> Movement:
    """How one table of predictions moved. Its folds' choices lie beside its folder."""
    a, b = read_result(stored), read_result(recomputed)
    if list(a) != list(b):
        return Movement(entry, tolerance, [f"{entry.name} has other columns"])
    key = [name for name in ROW if name in a]
    a, b = a.set_index(key).align(b.set_index(key))  # a take may be left out of only one
    both = a.decision.notna() & b.decision.notna()
    if not np.allclose(a[LABELS][both], b[LABELS][both], equal_nan=True):
        return Movement(entry, tolerance, [f"{entry.name} was scored against other labels"])

    choices = (path.parents[1] / "choices" / path.name for path in (stored, recomputed))
    tipped = _tipped_folds(*choices)
    rows = pd.DataFrame({"change": _change(a, b), "decided": a.decision != b.decision})
    steady = rows[~pd.MultiIndex.from_frame(rows.reset_index()[FOLD]).isin(tipped.index[tipped])]
    faults, means = [], [0.0]
    for level, own in steady.groupby("level"):
        steps = own.decided | (own.change > tolerance.step)
        means.append(own.change[own.change <= tolerance.step].mean())
        if means[-1] > tolerance.mean:
            size = f"{means[-1]:.4f} on average, and rounding explains {tolerance.mean:g}"
            faults.append(f"{entry.name}'s predictions per {level} moved by {size}")
        elif steps.sum() > (most := ceil(tolerance.rows * len(own))):
            count = f"{steps.sum()} of {len(own)}, and rounding explains {most}"
            faults.append(f"{entry.name}'s predictions per {level} that moved by a step: {count}")
    counts = len(rows), int(rows.decided.sum()), len(tipped), int(tipped.sum())
    return Movement(entry, tolerance, faults[:1], *counts, mean=max(means))


def beyond_rounding(movements: Sequence[Movement]) -> Iterator[str]:
    """The faults of one method, whose whole model comes first. Its variants share their choices."""
    if faults := [fault for each in movements for fault in each.faults]:
        yield faults[0] + f" (and {len(faults) - 1} more of its tables)" * (len(faults) > 1)
    tipped, folds = sum(m.tipped_folds for m in movements), sum(m.folds for m in movements)
    if tipped > (most := sum(ceil(each.tolerance.folds * each.folds) for each in movements)):
        name = movements[0].entry.name
        yield f"{name} chose otherwise in {tipped} of {folds} folds, and rounding explains {most}"


def _change(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    """Infinite for a row with a value that only one table defines."""
    scale = dict.fromkeys(probability_columns(a), 1.0)
    scale |= dict.fromkeys(a.columns.intersection(SCORES), max(a.score.max() - a.score.min(), 1.0))
    x, y = a[list(scale)], b[list(scale)]
    change = ((x - y).abs() / pd.Series(scale)).mask(x.isna() != y.isna(), np.inf)
    return change.fillna(0).max(axis=1)


def _tipped_folds(stored: Path, recomputed: Path) -> pd.Series:
    """By repeat and fold, whether the inner folds chose otherwise."""
    if not (stored.is_file() and recomputed.is_file()):
        return pd.Series([], pd.MultiIndex.from_tuples([], names=FOLD), bool)
    a, b = (read_result(path).set_index(FOLD).astype(object) for path in (stored, recomputed))
    a, b = (table.fillna("") for table in a.align(b))
    return (a != b).any(axis=1)
