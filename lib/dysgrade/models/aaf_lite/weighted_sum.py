"""AAF-Lite's utterance-level model: a logistic regression per branch, and their weighted sum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import expected_rank
from dysgrade.models.solvers.logistic import logistic_probabilities
from dysgrade.models.solvers.pca import standardiser, whitener

STRENGTHS = (0.003, 0.03, 0.3)
PCA_SIZES = (8, 16, 32)
WEIGHT_STEPS = 10


@dataclass(frozen=True)
class Fused:
    """One outer fold's choices and its predictions."""

    weights: dict[str, float]
    decoder: str
    inner_merit: tuple[float, float]  # balanced accuracy, then minus the log-loss
    probabilities: np.ndarray
    decision: np.ndarray


def settings_of(pca: bool) -> list[str]:
    sizes = [f"PCA {size}, " for size in PCA_SIZES] if pca else [""]
    return [f"{size}C {strength}" for size in sizes for strength in STRENGTHS]


def variant_probabilities(
    x: np.ndarray,
    speaker_of: np.ndarray,
    labels: np.ndarray,
    partition: Partition,
    k: int,
    pca: bool,
) -> np.ndarray:
    """(label sets, outer folds, settings, rows, k) for one variant of a branch.

    In each outer fold, its own rows hold the refit's probabilities and all other rows those of
    the inner folds. Scaling and PCA use no labels, so the label sets share them.
    """
    part = partition.part[speaker_of]
    folds = {outer: index for index, outer in enumerate(partition.tested)}
    found = np.zeros((len(labels), len(folds), len(settings_of(pca)), len(x), k))
    widths = PCA_SIZES if pca else ()
    transform = whitener(x, part, max(widths)) if pca else standardiser(x, part)
    for left_out in partition.left_out_sets():
        test, z = np.isin(part, left_out), transform(left_out)
        for into, y in zip(found, labels[:, speaker_of[~test]], strict=True):
            p = logistic_probabilities(z[~test], y, z[test], k, STRENGTHS, widths)
            for outer in folds.keys() & set(left_out):
                rows = test & (part != outer) if len(left_out) > 1 else test
                into[folds[outer]][:, rows] = p[:, rows[test]]
    return found


def best_of(probabilities: np.ndarray, truth: np.ndarray) -> tuple[int, tuple[float, float]]:
    """The best of (options, rows, k) and its merit: balanced accuracy, log-loss, then order."""
    accuracy = balanced_accuracy(probabilities.argmax(axis=2), truth)
    tied = np.flatnonzero(accuracy == accuracy.max())
    clipped = probabilities[tied].clip(1e-7, 1)
    likelihood = np.log(clipped[:, np.arange(len(truth)), truth] / clipped.sum(axis=2)).mean(axis=1)
    best = likelihood.argmax()
    return int(tied[best]), (float(accuracy.max()), float(likelihood[best]))


def balanced_accuracy(decisions: np.ndarray, truth: np.ndarray) -> np.ndarray:
    right = decisions == truth
    recalls = [right[..., truth == label].mean(axis=-1) for label in np.unique(truth)]
    return np.mean(recalls, axis=0).round(12)  # equal recalls in another order must still tie


def fuse(branches: Mapping[str, np.ndarray], truth: np.ndarray, test: np.ndarray) -> Fused:
    """The predictions for `test`, by weights and a decoder chosen on the other rows."""
    stacked, y = np.stack(list(branches.values())), truth[~test]
    inner, grid = stacked[:, ~test], _simplex(len(branches))
    index, merit = best_of(np.tensordot(grid, inner, 1), y)
    decoders = {
        "argmax": lambda p: p.argmax(axis=1),
        "expected rank": lambda p: np.rint(expected_rank(p)).astype(int),
    }
    fused = np.tensordot(grid[index], inner, 1)
    decoder = max(decoders, key=lambda name: float(balanced_accuracy(decoders[name](fused), y)))
    held_out = np.tensordot(grid[index], stacked[:, test], 1)
    weights = dict(zip(branches, grid[index].tolist(), strict=True))
    return Fused(weights, decoder, merit, held_out, decoders[decoder](held_out))


def best_fusion(options: Sequence[Fused]) -> Fused:
    """The earliest of those that did best in the inner folds."""
    return max(options, key=lambda option: np.round(option.inner_merit, 12).tolist())


@cache
def _simplex(size: int) -> np.ndarray:
    steps = product(range(WEIGHT_STEPS + 1), repeat=size)
    return np.array([w for w in steps if sum(w) == WEIGHT_STEPS]) / WEIGHT_STEPS
