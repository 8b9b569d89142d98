"""The few metrics that describe a model to its user, on its own corpus or on a second one."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dysgrade.evaluation.intervals import metric_intervals
from dysgrade.evaluation.metrics import score_table

OF_CLASSES = ("accuracy", "balanced_accuracy", "macro_f1", "auroc")
OF_SCORES = ("pearson", "score_mae", "interval_coverage")


def main_metrics(
    speakers: pd.DataFrame, seed: int, names: Sequence[str] = (*OF_CLASSES, *OF_SCORES)
) -> dict[str, dict[str, Any]]:
    """The value and interval of each defined metric, from a prediction table's speaker rows."""
    values, intervals = score_table(speakers), metric_intervals(speakers, seed)
    return {
        name: {"value": values[name], "interval": intervals[name]}
        for name in names
        if values[name] is not None
    }
