"""AAF-Lite's speaker-level model: a Gaussian rule on a few means, chosen by the inner folds.

Labels come as (label sets, speakers), so that a thousand permutations cost little more than one.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from dysgrade.evaluation.folds import Partition
from dysgrade.models.solvers.scaling import Scaler


def gaussian_rule(train: np.ndarray, labels: np.ndarray, test: np.ndarray, k: int) -> np.ndarray:
    """(label sets, test speakers, k): class means, one pooled variance a feature, equal priors."""
    fill = Scaler.fit(train).mean
    train, test = (np.where(np.isnan(x), fill, x) for x in (train, test))
    member = np.eye(k)[labels]
    counts = member.sum(axis=1)
    means = member.transpose(0, 2, 1) @ train / np.maximum(counts, 1)[..., None]
    freedom = len(train) - (counts > 0).sum(axis=1, keepdims=True)
    pooled = np.square(train - member @ means).sum(axis=1) / np.maximum(freedom, 1)
    overall = train.var(axis=0)
    variance = np.maximum(np.where(freedom > 0, pooled, overall), np.maximum(1e-12, 1e-6 * overall))
    distances = np.square(test[:, None] - means[:, None]) / variance[:, None, None]
    return scipy.special.softmax(
        np.where(counts[:, None] > 0, -0.5 * distances.sum(axis=3), -np.inf), axis=2
    )


def choose_and_predict(
    candidates: Sequence[np.ndarray], labels: np.ndarray, partition: Partition, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out probabilities (label sets, speakers, k), and each outer fold's chosen candidate.

    The most speakers right wins, then the smallest summed rank error, then the earliest.
    """
    part, sets = partition.part, np.arange(len(labels))
    penalty = np.zeros((len(partition.parts), len(candidates), len(labels)))
    by_candidate = np.full((len(candidates), *labels.shape, k), np.nan)
    for left_out in partition.left_out_sets():
        test = np.isin(part, left_out)
        for index, x in enumerate(candidates):
            probabilities = gaussian_rule(x[~test], labels[:, ~test], x[test], k)
            if len(left_out) == 1:
                by_candidate[index][:, test] = probabilities
                continue
            error = np.abs(probabilities.argmax(axis=2) - labels[:, test])
            cost = (error > 0) * len(part) * k + error  # one miss outweighs any rank error
            for outer in left_out:
                penalty[outer, index] += cost[:, part[test] != outer].sum(axis=1)
    chosen = penalty.argmin(axis=1).T
    return by_candidate[chosen[:, part], sets[:, None], np.arange(len(part))], chosen
