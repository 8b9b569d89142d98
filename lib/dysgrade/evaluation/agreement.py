"""The few metrics that describe a model to its user, on its own corpus or on a second one."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dysgrade.evaluation.intervals import metric_intervals
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.predictions import row_columns

OF_CLASSES = ("accuracy", "balanced_accuracy", "macro_f1", "auroc")
OF_SCORES = ("pearson", "score_mae", "interval_coverage")
FEWEST_SCORES = 3  # two points always correlate perfectly
SEED = 0


def main_metrics(
    speakers: pd.DataFrame, seed: int, names: Sequence[str] = (*OF_CLASSES, *OF_SCORES)
) -> dict[str, dict[str, Any]]:
    """The value and interval of each defined metric, from a prediction table's speaker rows."""
    values, intervals = score_table(speakers), metric_intervals(speakers, seed)
    # Resamples of a few speakers who are all graded right agree, which is not certainty.
    intervals = {name: ends for name, ends in intervals.items() if ends and ends[0] < ends[1]}
    return {
        name: {"value": values[name], "interval": intervals.get(name)}
        for name in names
        if values[name] is not None
    }


def agreement(speakers: pd.DataFrame, classes: Sequence[str], same_scale: bool) -> dict[str, Any]:
    """How grades compare with a manifest's own labels and scores.

    `speakers` have the columns of speakers.csv, and `truth`: their class index, or NaN.
    Each visit is a row, and intervals go by speaker.
    """
    graded = speakers[speakers["grade"] != ""]
    table = pd.DataFrame(
        {
            "repeat": 0,
            **{name: graded[name] for name in row_columns(graded)},
            "truth": graded["truth"],
            "decision": graded["grade"].map(list(classes).index),
            **{f"p{rank}": graded[f"p_{name}"] for rank, name in enumerate(classes)},
            **{name: graded[name] for name in ("score", "score_low", "score_high")},
            "true_score": graded["given_score"],
        }
    )
    classed, scored = table.dropna(subset="truth"), table.dropna(subset="true_score")
    metrics = main_metrics(classed, SEED, OF_CLASSES)
    if scored["speaker"].nunique() >= FEWEST_SCORES:
        names = OF_SCORES if same_scale else ("pearson",)
        metrics |= main_metrics(scored.assign(truth=0), SEED, names)
    named = graded["truth"].map(dict(enumerate(classes))).fillna(graded["label"])
    counts = pd.crosstab(named[named != ""], graded["grade"])
    labels = sorted(counts.index, key=lambda name: [*classes, name].index(name))
    return {
        "speakers": (people := speakers["speaker"].nunique()),
        **({"visits": len(speakers)} if len(speakers) > people else {}),
        "without_grade": len(speakers) - len(graded),
        "with_class": len(classed),
        "with_score": len(scored),
        "unknown_labels": [label for label in labels if label not in classes],
        "metrics": metrics,
        "grades_by_label": counts.reindex(index=labels, columns=classes, fill_value=0).to_dict(
            "index"
        ),
    }
