"""Weights that cancel what a room, noise or a microphone does to a linear score."""

import numpy as np

from dysgrade.models.solvers.ridge import candidate_weights
from dysgrade.models.solvers.scaling import Scaler

PENALTY = 0.25  # per column


def correction(
    clean: np.ndarray, degraded: np.ndarray, weights: np.ndarray, block: slice
) -> np.ndarray:
    """What to add to `weights`, (candidates, columns, targets), so that copies score as originals.

    It is a ridge regression on one block of columns, which should give 0 for each `clean` row and
    undo the shift of each `degraded` one. It sees no label, and is linear in the weights.
    """
    shifts = np.hstack(list((degraded - clean) @ weights))
    targets = np.vstack([np.zeros_like(shifts), -shifts])
    scaler = Scaler.fit(x := np.vstack([clean[:, block], degraded[:, block]]))
    whole = {"all": slice(0, x.shape[1])}
    (found,) = candidate_weights(
        scaler(x), targets - targets.mean(axis=0), whole, [({"all": PENALTY},)], 1
    )
    added = np.zeros_like(weights)
    added[:, block] = np.hsplit(found / scaler.scale[:, None], len(weights))
    return added
