"""The audit's statistics: permutation tests, Holm's correction, and what a model adds."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition, permutations
from dysgrade.evaluation.intervals import TAILS, resample_weights

ALPHA = 0.05

# Given orders of the labels (orders, speakers), a whole procedure's held-out scores for each.
Procedure = Callable[[np.ndarray], np.ndarray]


def permutation_test(
    procedure: Procedure, target: np.ndarray, partition: Partition, count: int, seed: int
) -> dict[str, Any]:
    """Pearson's r of held-out scores with the target, against its own null on the same folds."""
    orders = np.vstack([np.arange(len(target)), permutations(partition, count, seed)])
    tested = partition.tested_speakers
    r = _correlations(procedure(orders)[:, tested], target[orders][:, tested])
    return {
        "statistic": float(r[0]),
        "null_mean": float(r[1:].mean()),
        "p": float(np.mean(r >= r[0] - 1e-9)),
        "permutations": count,
    }


def with_holm(tests: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Add `p_holm` and `flagged`, which together err in at most 5 % of clean corpora."""
    adjusted, highest = {}, 0.0
    for index, name in enumerate(sorted(tests, key=lambda name: tests[name]["p"])):
        highest = min(1.0, max(highest, (len(tests) - index) * tests[name]["p"]))
        adjusted[name] = tests[name] | {"p_holm": highest, "flagged": highest <= ALPHA}
    return {name: adjusted[name] for name in tests}


def partial_correlation(
    scores: np.ndarray, target: np.ndarray, covariates: np.ndarray, seed: int
) -> dict[str, float]:
    """r of scores (speakers, repeats) with the target once the covariates are regressed out."""
    covariates = pd.DataFrame(covariates).pipe(lambda c: c.fillna(c.mean())).to_numpy()
    x, y = np.column_stack([np.ones(len(target)), covariates]), np.column_stack([target, scores])

    def weighted(weights: np.ndarray) -> float:
        root = np.sqrt(weights)[:, None]
        residuals = (y * root - x * root @ np.linalg.lstsq(x * root, y * root)[0]).T
        return float(_cosines(residuals[1:], residuals[:1]).mean())

    low, high = np.quantile([weighted(w) for w in resample_weights(len(target), seed)], TAILS)
    return {"partial_pearson": weighted(np.ones(len(target))), "low": low, "high": high}


def shared_audio(digests: pd.Series, speakers: pd.Series) -> list[tuple[str, str, int]]:
    """Pairs of speakers who have identical recordings, and how many."""
    pairs: dict[tuple[str, str], int] = {}
    repeated = digests.duplicated(keep=False)
    for _, owners in speakers[repeated].groupby(digests[repeated]):
        for pair in combinations(sorted(set(owners)), 2):
            pairs[pair] = pairs.get(pair, 0) + 1
    return [(a, b, count) for (a, b), count in sorted(pairs.items())]


def _correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _cosines(a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True))


def _cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row; 0 where a row is constant."""
    size = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.divide((a * b).sum(axis=1), size, out=np.zeros(len(size)), where=size > 1e-10)
