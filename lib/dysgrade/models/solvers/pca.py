"""Standardising and exact whitened PCA, for the many training sets of a nested evaluation."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import scipy

from dysgrade.models.solvers.scaling import Scaler

# Below either of these, the parts' scatter matrices cost more time than they save.
FEWEST_COLUMNS = 256
FEWEST_ROWS_PER_COLUMN = 0.5
MOST_SCATTER_BYTES = 2**29

# Takes the parts that are left out of the fit, and gives the transformed values of all rows.
Transform = Callable[[Sequence[int]], np.ndarray]


def standardiser(x: np.ndarray, part: np.ndarray) -> Transform:
    return lambda left_out: Scaler.fit(x[~np.isin(part, left_out)])(x)


def whitener(x: np.ndarray, part: np.ndarray, count: int) -> Transform:
    """The first `count` components of the standardised columns, or as many as have any variance."""
    rows, columns = x.shape
    large = columns >= FEWEST_COLUMNS and rows >= FEWEST_ROWS_PER_COLUMN * columns
    fits_in_memory = (part.max() + 1) * columns**2 * 4 <= MOST_SCATTER_BYTES
    if large and fits_in_memory and not np.isnan(x).any():
        return _FromScatters(x, part, count)
    return partial(_from_rows, x, part, count)


def _from_rows(x: np.ndarray, part: np.ndarray, count: int, left_out: Sequence[int]) -> np.ndarray:
    """Through the smaller of the training rows' two Gram matrices."""
    everything = standardiser(x, part)(left_out)
    z = everything[~np.isin(part, left_out)]
    wide = len(z) < z.shape[1]
    gram = z @ z.T if wide else z.T @ z
    top = (max(0, len(gram) - count), len(gram) - 1)
    values, vectors = _falling(*scipy.linalg.eigh(gram, subset_by_index=top, check_finite=False))
    axes = z.T @ (vectors / values) if wide else vectors / np.sqrt(values)
    return everything @ (axes * np.sqrt(len(z) - 1))


class _FromScatters:
    """Each part's scatter matrix is made once, and a training set's is the sum of its parts'."""

    def __init__(self, x: np.ndarray, part: np.ndarray, count: int) -> None:
        self._x, self._count, self._sizes = x.astype(float), count, np.bincount(part)
        lower = np.tri(x.shape[1], dtype=bool)  # row by row, this is BLAS's packed form
        self._diagonal = np.arange(1, x.shape[1] + 1).cumsum() - 1
        self._means = np.zeros((len(self._sizes), x.shape[1]))
        self._scatters = np.zeros((len(self._sizes), lower.sum()))
        for index in np.unique(part):
            rows = self._x[part == index]
            self._means[index] = rows.mean(axis=0)
            rows -= self._means[index]
            self._scatters[index] = (rows.T @ rows)[lower]

    def __call__(self, left_out: Sequence[int]) -> np.ndarray:
        # Adding the others, not subtracting from a total, keeps even a rounding error from leaking.
        kept = ~np.isin(np.arange(len(self._sizes)), left_out)
        sizes, means, within = self._sizes[kept], self._means[kept], kept @ self._scatters
        mean = np.average(means, axis=0, weights=sizes)
        between = (means - mean) * np.sqrt(sizes)[:, None]
        squares = within[self._diagonal] + np.square(between).sum(axis=0)
        scale, width = Scaler.of(mean, squares / sizes.sum()).scale, len(mean)

        def gram_plus_identity(vector: np.ndarray) -> np.ndarray:  # ARPACK refuses a zero matrix
            v = vector / scale
            return (
                scipy.linalg.blas.dspmv(width, 1.0, within, v) + between @ v @ between
            ) / scale + vector

        gram = scipy.sparse.linalg.LinearOperator((width, width), gram_plus_identity, dtype=float)
        values, vectors = scipy.sparse.linalg.eigsh(gram, self._count, which="LA", tol=1e-10, rng=0)
        values, vectors = _falling(values - 1, vectors)
        axes = vectors * np.sqrt((sizes.sum() - 1) / values) / scale[:, None]
        return self._x @ axes - mean @ axes


def _falling(values: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising eigenpairs in reverse, without those that are zero."""
    kept = np.flatnonzero(values > 1e-10 * max(values[-1], 1))[::-1]
    return values[kept], vectors[:, kept]
