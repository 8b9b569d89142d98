"""Ridge regressions with a penalty per block of columns, sharing their Gram matrices."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import scipy

Ridge = Mapping[str, float]  # each block's penalty per column


def candidate_weights(
    z: np.ndarray,
    targets: np.ndarray,
    blocks: Mapping[str, slice],
    candidates: Sequence[tuple[Ridge, ...]],
    share: float,
) -> np.ndarray:
    """(candidates, columns, targets), for centred z and targets. Penalties are times `share`."""

    @cache
    def kernel(block: str) -> np.ndarray:
        return z[:, blocks[block]] @ z[:, blocks[block]].T

    @cache
    def gram(a: str, b: str) -> np.ndarray:
        return z[:, blocks[a]].T @ z[:, blocks[b]]

    @cache
    def solve(*ridge: tuple[str, float]) -> np.ndarray:
        widths = {block: blocks[block].stop - blocks[block].start for block, _ in ridge}
        penalties = {block: penalty * widths[block] * share for block, penalty in ridge}
        weights = np.zeros((z.shape[1], targets.shape[1]))
        if len(z) < sum(widths.values()):
            system = np.eye(len(z)) + sum(kernel(b) / penalty for b, penalty in penalties.items())
            dual = _solve(system, targets)
            for block, penalty in penalties.items():
                weights[blocks[block]] = z[:, blocks[block]].T @ dual / penalty
        else:
            system = np.block([[gram(a, b) for b in widths] for a in widths])
            system += np.diag(np.repeat(list(penalties.values()), list(widths.values())))
            moments = np.concatenate([z[:, blocks[block]].T @ targets for block in widths])
            weights[np.r_[*(blocks[block] for block in widths)]] = _solve(system, moments)
        return weights

    return np.array([np.mean([solve(*r.items()) for r in ridges], axis=0) for ridges in candidates])


def _solve(system: np.ndarray, right: np.ndarray) -> np.ndarray:
    factor = scipy.linalg.cho_factor(system, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, right, check_finite=False)
