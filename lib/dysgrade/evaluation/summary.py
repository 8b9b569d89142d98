"""The contents of summary.json: every model's metrics and intervals at both levels."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.intervals import metric_intervals
from dysgrade.evaluation.metrics import score_table

LEVELS = ("speaker", "utterance")
DECIMALS = 6  # hides the last bits, which differ between machines


def summarise(
    corpus: Mapping[str, Any],
    models: Mapping[Entry, pd.DataFrame],
    baselines: Mapping[Entry, pd.DataFrame],
    audit: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """The content of summary.json, from the tables of the models and of the audit's baselines."""
    described = ("name", "synthetic", "smoke", "headline", "classes")
    return _rounded(
        {
            **{key: corpus[key] for key in described},
            "audit": audit,
            "models": {
                entry.name: {"exploratory": entry.role == "exploratory", **score_levels(t, corpus)}
                for entry, t in models.items()
            },
            "baselines": {entry.name: score_levels(t, corpus) for entry, t in baselines.items()},
        }
    )


def score_levels(table: pd.DataFrame, corpus: Mapping[str, Any]) -> dict[str, Any]:
    """One table's metrics and intervals, by level."""
    levels = {}
    for level in LEVELS:
        rows = table[table["level"] == level]
        scores = score_table(rows)
        for label, entry in zip(corpus["classes"], scores["per_class"], strict=False):
            entry["label"] = label
        levels[level] = {**scores, "intervals": metric_intervals(rows, corpus["seed"])}
    return levels


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    # Adding zero turns -0.0 into 0.0.
    return round(value, DECIMALS) + 0.0 if isinstance(value, float) else value
