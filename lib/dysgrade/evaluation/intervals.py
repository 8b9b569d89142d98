"""95 % intervals and paired differences. They resample speakers, never recordings."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from dysgrade.evaluation.metrics import (
    METRICS,
    Values,
    plain,
    speakers_of,
    tally_repeats,
    weighted_metrics,
)
from dysgrade.evaluation.predictions import row_columns

RESAMPLES = 2000
CONFIDENCE = 0.95
TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
# Shares of speakers. On 15 of them the bootstrap covers as little as half of the time.
BINOMIAL = ("accuracy", "mean_probability_accuracy", "within_one", "interval_coverage")


def metric_intervals(table: pd.DataFrame, seed: int) -> dict[str, list[float] | None]:
    """[low, high] for every metric of one level's rows, or None where it is undefined.

    A resample is shared by the repeats, so the interval is that of their mean.
    """
    if table.empty:
        return dict.fromkeys(METRICS)
    speakers = speakers_of(table)
    values = _resampled(table, speakers, seed)
    intervals = {name: percentiles(values[name][1:]) for name in METRICS}
    if not table.duplicated(["repeat", *row_columns(table)]).any():
        count = effective_count(table.drop_duplicates(row_columns(table))["speaker"])
        for name in BINOMIAL:
            if np.isfinite(share := values[name][0]):
                intervals[name] = exact_binomial(share * count, count)
    return intervals


def paired_difference(a: pd.DataFrame, b: pd.DataFrame, metric: str, seed: int) -> dict[str, Any]:
    """`metric` of a minus b, on the common repeats and speakers of two one-level tables."""
    keys = ["repeat", *(name for name in row_columns(a) if name in b)]
    keys_a, keys_b = (pd.MultiIndex.from_frame(table[keys]) for table in (a, b))
    a, b = a[keys_a.isin(keys_b)], b[keys_b.isin(keys_a)]
    if a.empty:
        return {"difference": None, "low": None, "high": None, "repeats": 0}
    speakers = speakers_of(a)
    differences = _resampled(a, speakers, seed)[metric] - _resampled(b, speakers, seed)[metric]
    low, high = percentiles(differences[1:]) or (None, None)
    repeats = int(a["repeat"].nunique())
    return {"difference": plain(differences[0]), "low": low, "high": high, "repeats": repeats}


def effective_count(speakers: pd.Series) -> float:
    """How many independent rows these are worth, if each speaker's rows all go the same way.

    It is Kish's count: the number of speakers, and less where some have more rows than others.
    """
    rows = speakers.value_counts()
    return float(rows.sum() ** 2 / (rows**2).sum())


def exact_binomial(right: float, n: float) -> list[float]:
    """The Clopper-Pearson interval. A mean over repeats may make `right` fractional."""
    low = scipy.special.betaincinv(right, n - right + 1, TAILS[0]) if right > 0 else 0
    high = scipy.special.betaincinv(right + 1, n - right, TAILS[1]) if right < n else 1
    return [float(low), float(high)]


def resample_weights(speakers: int, seed: int) -> np.ndarray:
    """(resample, speaker): how often each speaker is drawn."""
    draws = np.random.default_rng(seed).integers(speakers, size=(RESAMPLES, speakers))
    cells = draws + speakers * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


def _resampled(table: pd.DataFrame, speakers: pd.Index, seed: int) -> Values:
    """Each metric's point estimate, followed by its value in every resample."""
    weights = np.vstack([np.ones(len(speakers)), resample_weights(len(speakers), seed)])
    return weighted_metrics(tally_repeats(table, speakers), weights)


def percentiles(values: np.ndarray) -> list[float] | None:
    """The interval of resampled values. An undefined one, as of a single class, is skipped."""
    defined = values[np.isfinite(values)]
    return np.quantile(defined, TAILS).tolist() if len(defined) else None
