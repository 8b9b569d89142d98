"""scikit-learn's balanced L2 logistic regression, solved by Newton's method for several C at once.

The nested evaluation makes some twenty thousand small fits, each of which would spend longer in
scikit-learn's checks than in its solver.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy

MOST_STEPS = 100
TOLERANCE = 1e-9  # of the loss that a further step would save, per row


def logistic_probabilities(
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    k: int,
    strengths: Sequence[float],
    widths: Sequence[int] = (),
) -> np.ndarray:
    """(settings, test rows, k): every C on the first columns, for each of the rising `widths`.

    By default all columns are used. A class absent from training gets 0.
    """
    widths = widths or [train.shape[1]]
    probabilities = np.zeros((len(widths), len(strengths), len(test), k))
    classes, y, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) == 1:
        probabilities[..., classes] = 1
        return np.concatenate(probabilities)
    # Two classes have one weight vector, as in scikit-learn. With more, the optimum sums to zero
    # over the classes, so it lies in the span of these contrasts.
    contrasts = (
        np.array([[0.0], [1.0]]) if len(classes) == 2 else scipy.linalg.helmert(len(classes)).T
    )
    weight = (len(y) / (len(classes) * counts))[y]
    x, x_test = _with_intercept(train), _with_intercept(test)
    pairs = _pair_products(x)
    w = np.zeros((len(strengths), contrasts.shape[1], len(x)))
    for into, width in zip(probabilities, widths, strict=True):
        used = slice(1 + width)  # each fit starts from the narrower one
        w[..., used] = _newton(x[used], pairs, y, weight, contrasts, strengths, w[..., used])
        into[..., classes] = _softmax(contrasts @ w @ x_test)[0].transpose(0, 2, 1)
    return np.concatenate(probabilities)


def _with_intercept(x: np.ndarray) -> np.ndarray:
    """Transposed, so that every sum runs along contiguous rows."""
    transposed = np.ones((1 + x.shape[1], len(x)))
    transposed[1:] = x.T
    return transposed


def _pair_products(x: np.ndarray) -> np.ndarray:
    """Each row of x times itself and every earlier one, for the Hessians of all steps.

    A Hessian only steers: single precision halves its cost and leaves the optimum alone.
    """
    x = x.astype(np.float32)
    pairs = np.empty((len(x) * (len(x) + 1) // 2, x.shape[1]), np.float32)
    for row in range(len(x)):
        np.multiply(x[: row + 1], x[row], out=pairs[row * (row + 1) // 2 :][: row + 1])
    return pairs


@cache
def _pair_index(size: int) -> np.ndarray:
    """Where the pair (i, j) lies in a lower triangle that is laid out row by row."""
    low, high = np.sort(np.indices((size, size)), axis=0)
    return high * (high + 1) // 2 + low


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and the logarithm of their normaliser."""
    top = logits.max(axis=1, keepdims=True)
    p = np.exp(logits - top)
    total = p.sum(axis=1, keepdims=True)
    p /= total
    return p, (top + np.log(total))[:, 0]


def _newton(
    x: np.ndarray,
    pairs: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    contrasts: np.ndarray,
    strengths: Sequence[float],
    w: np.ndarray,
) -> np.ndarray:
    fits, m, d = w.shape
    penalty = np.append(0, np.ones(d - 1)) / np.array(strengths)[:, None, None]
    observed = (contrasts[y].T * weight) @ x.T
    first, second = np.tril_indices(m)
    products = (contrasts[:, first] * contrasts[:, second]).T
    pairs, diagonal = pairs[: d * (d + 1) // 2], np.arange(m * d)
    slack = TOLERANCE * len(y)

    def evaluate(w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = (contrasts @ w).reshape(-1, d) @ x
        p, normaliser = _softmax(logits.reshape(fits, -1, len(y)))
        return normaliser @ weight + ((0.5 * penalty * w - observed) * w).sum(axis=(1, 2)), p

    loss, p = evaluate(w)
    for _ in range(MOST_STEPS):
        mean = contrasts.T @ p
        expected = (mean * weight).reshape(fits * m, -1) @ x.T
        gradient = expected.reshape(w.shape) - observed + penalty * w
        curvature = (products @ p - mean[:, first] * mean[:, second]) * weight
        blocks = curvature.astype(np.float32).reshape(-1, len(y)) @ pairs.T
        by_block = blocks.reshape(fits, len(first), -1)[:, _pair_index(m)][..., _pair_index(d)]
        hessian = by_block.transpose(0, 1, 3, 2, 4).reshape(fits, m * d, m * d).astype(float)
        hessian[:, diagonal, diagonal] += np.tile(penalty[:, 0], m) + 1e-9
        step = np.linalg.solve(hessian, gradient.reshape(fits, -1, 1)).reshape(w.shape)
        if np.abs((step * gradient).sum(axis=(1, 2))).max() < slack:
            return w - step
        while ((trial := evaluate(w - step))[0] > loss + slack).any():
            step[trial[0] > loss + slack] /= 2
        w, (loss, p) = w - step, trial
    return w
