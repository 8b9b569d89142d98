"""scikit-learn's balanced L2 logistic regression, solved by Newton's method for several C at once.

The nested evaluation makes some twenty thousand small fits, each of which would spend longer in
scikit-learn's checks than in its solver.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import helmert

MOST_STEPS = 100
TOLERANCE = 1e-9  # of the loss that a further step would save, per row


def logistic_probabilities(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray, k: int, strengths: Sequence[float]
) -> np.ndarray:
    """(C values, test rows, k). A class absent from training gets 0."""
    probabilities = np.zeros((len(strengths), len(test), k))
    classes, y, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) == 1:
        probabilities[..., classes] = 1
        return probabilities
    # Two classes have one weight vector, as in scikit-learn. With more, the optimum sums to zero
    # over the classes, so it lies in the span of these contrasts.
    contrasts = np.array([[0.0], [1.0]]) if len(classes) == 2 else helmert(len(classes)).T
    weight = (len(y) / (len(classes) * counts))[y]
    coefficients = _newton(_with_intercept(train), y, weight, contrasts, np.array(strengths))
    fitted = np.exp(_log_softmax(contrasts @ coefficients @ _with_intercept(test)))
    probabilities[..., classes] = fitted.transpose(0, 2, 1)
    return probabilities


def _with_intercept(x: np.ndarray) -> np.ndarray:
    """Transposed, so that every sum runs along contiguous rows."""
    return np.vstack([x.T, np.ones(len(x))])


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _newton(
    x: np.ndarray, y: np.ndarray, weight: np.ndarray, contrasts: np.ndarray, strengths: np.ndarray
) -> np.ndarray:
    fits, (classes, m), d = len(strengths), contrasts.shape, len(x)
    penalty = np.append(np.ones(d - 1), 0) / strengths[:, None, None]
    target = np.eye(classes)[:, y] * weight
    first, second = np.array(list(combinations_with_replacement(range(m), 2))).T
    products = (contrasts[:, first] * contrasts[:, second]).T
    diagonal = np.arange(m * d)
    # The Hessian only steers: single precision halves its cost and leaves the optimum alone.
    x32 = x.astype(np.float32)

    def evaluate(w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_p = _log_softmax(contrasts @ w @ x)
        return (0.5 * penalty * w * w).sum(axis=(1, 2)) - (target * log_p).sum(axis=(1, 2)), log_p

    w = np.zeros((fits, m, d))
    loss, log_p = evaluate(w)
    for _ in range(MOST_STEPS):
        p = np.exp(log_p)
        gradient = contrasts.T @ (p * weight - target) @ x.T + penalty * w
        mean = contrasts.T @ p
        curvature = (products @ p - mean[:, first] * mean[:, second]) * weight
        blocks = (curvature.astype(np.float32)[:, :, None] * x32) @ x32.T
        by_block = np.empty((fits, m, m, d, d))
        by_block[:, first, second] = by_block[:, second, first] = blocks
        hessian = by_block.transpose(0, 1, 3, 2, 4).reshape(fits, m * d, m * d)
        hessian[:, diagonal, diagonal] += np.tile(penalty[:, 0], m) + 1e-9
        step = np.linalg.solve(hessian, gradient.reshape(fits, -1, 1)).reshape(w.shape)
        slack = TOLERANCE * len(y)
        if np.abs((step * gradient).sum(axis=(1, 2))).max() < slack:
            return w - step
        while ((trial := evaluate(w - step))[0] > loss + slack).any():
            step[trial[0] > loss + slack] /= 2
        w, (loss, log_p) = w - step, trial
    return w
