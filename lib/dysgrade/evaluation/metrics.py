"""Metrics of a prediction table, as functions of speaker weights.

Each repeat's rows are first summed per speaker. A point estimate weights every speaker 1, and a
bootstrap resample weights each by how often it was drawn, so both run the same code and a
resample never touches a recording. An undefined value is NaN here and None in `score_table`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.evaluation.predictions import expected_rank, probability_columns

METRICS = (
    "accuracy", "balanced_accuracy", "macro_precision", "macro_recall", "macro_f1", "weighted_f1",
    "macro_specificity", "auroc", "ordinal_mae", "within_one", "mean_probability_accuracy",
    "pearson", "score_mae", "interval_coverage", "interval_width",
)  # fmt: skip
PER_CLASS = ("precision", "recall", "f1", "support")
# A variance below this share of the mean square is rounding error, and the values are constant.
CONSTANT = 1e-10

Values = dict[str, np.ndarray]  # the first axis is the weighting


@dataclass(frozen=True)
class Pairs:
    """One class against the rest: how often each speaker's rows outrank each other speaker's."""

    inside: np.ndarray  # speakers with a row of this class
    outside: np.ndarray  # speakers with a row of another
    wins: np.ndarray  # (inside, outside); a tie is half a win


@dataclass(frozen=True)
class Tally:
    """One repeat's rows, summed per speaker."""

    confusion: np.ndarray  # (speaker, truth, decision)
    sums: pd.DataFrame  # (speaker, term): the terms of the means and of Pearson's r
    pairs: list[Pairs]  # per class


def score_table(table: pd.DataFrame) -> dict[str, Any]:
    """Every metric of one level's rows, as the mean over repeats. `n` counts one repeat."""
    if table.empty:
        counts = {"n": 0, "speakers": 0, "repeats": 0}
        return {**counts, **dict.fromkeys(METRICS), "per_class": [], "confusion": []}
    speakers = speakers_of(table)
    tallies = tally_repeats(table, speakers)
    values = {k: v[0] for k, v in weighted_metrics(tallies, np.ones((1, len(speakers)))).items()}
    return {
        "n": round(len(table) / len(tallies)),
        "speakers": len(speakers),
        "repeats": len(tallies),
        **{name: plain(values[name]) for name in METRICS},
        "per_class": [
            {name: (_count if name == "support" else plain)(values[name][k]) for name in PER_CLASS}
            for k in range(len(values["confusion"]))
        ],
        "confusion": [[_count(cell) for cell in row] for row in values["confusion"]],
    }


def speakers_of(table: pd.DataFrame) -> pd.Index:
    """Sorted, so that the order of the rows changes no resample."""
    return pd.Index(sorted(table["speaker"].unique()))


def tally_repeats(table: pd.DataFrame, speakers: pd.Index) -> list[Tally]:
    if "level" in table and table["level"].nunique() > 1:
        raise ValueError("Speaker and utterance rows are scored apart; select one level.")
    return [_tally(rows, speakers) for _, rows in table.groupby("repeat")]


def weighted_metrics(tallies: list[Tally], weights: np.ndarray) -> Values:
    """The mean over repeats of every metric, for each row of (weighting, speaker) `weights`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        repeats = [_metrics(tally, weights) for tally in tallies]
    return {name: np.mean([values[name] for values in repeats], axis=0) for name in repeats[0]}


def plain(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _count(value: float) -> float:
    """A count, which the mean over repeats can make fractional."""
    return int(value) if value == int(value) else float(value)


def _tally(rows: pd.DataFrame, speakers: pd.Index) -> Tally:
    speaker_of = speakers.get_indexer(rows["speaker"])
    truth, decision = rows["truth"].to_numpy(int), rows["decision"].to_numpy(int)
    probabilities = rows[probability_columns(rows)].to_numpy(float)
    classes = probabilities.shape[1]
    confusion = np.zeros((len(speakers), classes, classes))
    np.add.at(confusion, (speaker_of, truth, decision), 1)
    terms = _row_terms(rows, truth, probabilities)
    sums = {name: np.bincount(speaker_of, term, len(speakers)) for name, term in terms.items()}
    pairs = [_pairs(probabilities[:, k], truth == k, speaker_of) for k in range(classes)]
    return Tally(confusion, pd.DataFrame(sums), pairs)


def _row_terms(rows: pd.DataFrame, truth: np.ndarray, probabilities: np.ndarray) -> Values:
    """The per-row quantities whose weighted means give the score metrics."""
    undefined = np.full(len(rows), np.nan)
    score, true_score, low, high = (
        rows[name].to_numpy(float) if name in rows else undefined
        for name in ("score", "true_score", "score_low", "score_high")
    )
    # An expected class index correlates with a listener's score but is not on its scale.
    ranks = expected_rank(probabilities), expected_rank(probabilities[:, ::-1])
    is_rank = np.isclose(score, ranks, atol=1e-2).any(axis=0).all()
    same_scale = not is_rank or np.array_equal(true_score, truth)
    by_speaker = "level" not in rows or rows["level"].iloc[0] == "speaker"
    covered = (low <= true_score) & (true_score <= high)
    x, y = score - score[0], true_score - true_score[0]  # shifted, against cancellation
    return {
        "mean_probability_accuracy": probabilities.argmax(1) == truth if by_speaker else undefined,
        "score_mae": np.abs(score - true_score) if same_scale else undefined,
        "interval_coverage": np.where(np.isnan(high - low + true_score), np.nan, covered),
        "interval_width": high - low,
        **{"x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y},
    }


def _pairs(probability: np.ndarray, positive: np.ndarray, speaker_of: np.ndarray) -> Pairs:
    inside = np.unique(speaker_of[positive])
    outside, column = np.unique(speaker_of[~positive], return_inverse=True)
    others = probability[~positive]
    wins = np.empty((len(inside), len(outside)))
    for row, speaker in enumerate(inside):
        own = np.sort(probability[positive & (speaker_of == speaker)])
        beaten = len(own) - (own.searchsorted(others) + own.searchsorted(others, "right")) / 2
        wins[row] = np.bincount(column, beaten, len(outside))
    return Pairs(inside, outside, wins if np.isfinite(probability).all() else wins * np.nan)


def _metrics(tally: Tally, weights: np.ndarray) -> Values:
    confusion = np.tensordot(weights, tally.confusion, 1)
    support = np.einsum("wtd->wt", confusion)
    total = support.sum(axis=1)
    means = dict(zip(tally.sums, (weights @ tally.sums.to_numpy()).T / total, strict=True))
    wins = np.column_stack(
        [
            np.einsum("wo,wo->w", weights[:, pairs.inside] @ pairs.wins, weights[:, pairs.outside])
            for pairs in tally.pairs
        ]
    )
    return {
        **_decision_metrics(confusion, support),
        **{name: value for name, value in means.items() if name in METRICS},
        "auroc": _macro(wins / (support * (total[:, None] - support)), support > 0),
        "pearson": _pearson(means),
    }


def _decision_metrics(confusion: np.ndarray, support: np.ndarray) -> Values:
    right, called = np.einsum("wkk->wk", confusion), np.einsum("wtd->wd", confusion)
    total, present = support.sum(axis=1), support > 0
    rest = total[:, None] - support
    precision = np.where(called > 0, right / called, 0)
    recall, f1 = right / support, 2 * right / (support + called)
    ranks = np.arange(support.shape[1])
    distance = np.abs(ranks[:, None] - ranks)
    return {
        "accuracy": right.sum(axis=1) / total,
        "ordinal_mae": np.tensordot(confusion, distance) / total,
        "within_one": np.tensordot(confusion, distance <= 1) / total,
        "balanced_accuracy": _macro(recall, present),
        "macro_precision": _macro(precision, present),
        "macro_recall": _macro(recall, present),
        "macro_f1": _macro(f1, present),
        "weighted_f1": _macro(f1, support),
        "macro_specificity": _macro(1 - (called - right) / rest, present),
        "precision": np.where(present | (called > 0), precision, np.nan),
        "recall": recall,
        "f1": f1,
        "support": support,
        "confusion": confusion,
    }


def _macro(per_class: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The mean over the classes that have a share; undefined with fewer than two."""
    present = share > 0
    mean = (np.where(present, per_class, 0) * share).sum(axis=1) / share.sum(axis=1)
    return np.where(present.sum(axis=1) > 1, mean, np.nan)


def _pearson(means: Values) -> np.ndarray:
    x_variance, y_variance = means["xx"] - means["x"] ** 2, means["yy"] - means["y"] ** 2
    varies = (x_variance > CONSTANT * means["xx"]) & (y_variance > CONSTANT * means["yy"])
    r = (means["xy"] - means["x"] * means["y"]) / np.sqrt(x_variance * y_variance)
    return np.where(varies, np.clip(r, -1, 1), np.nan)
