"""Features relative to controls who say the same prompt."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

SMALLEST_SPREAD = 1e-3
MOST_CONTROLS_FOR_DTW = 20  # recordings; with all of them, the cost would grow with the square


def referenced(features: np.ndarray, prompts: np.ndarray, control: np.ndarray) -> np.ndarray:
    """z-scores against the controls' mean for each prompt, then their root mean square.

    A prompt that no control says uses the controls' overall mean.
    """
    controls = pd.DataFrame(features[control])
    means = controls.groupby(prompts[control]).mean().reindex(prompts).to_numpy()
    residuals = features - np.where(np.isnan(means), controls.mean().to_numpy(), means)
    spread = pd.DataFrame(residuals[control]).std(ddof=0).to_numpy()
    z = (residuals / np.maximum(spread, SMALLEST_SPREAD)).astype(np.float32)
    return np.column_stack([z, np.sqrt(pd.DataFrame(z * z).mean(axis=1))])


def dtw_distances(frames: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """The cosine cost of the best warping path to each of `others`, per frame of the pair.

    All frames must have unit length.
    """
    lengths = np.array([len(other) for other in others])
    costs = np.zeros((len(frames), len(others), lengths.max()))
    for index, other in enumerate(others):
        costs[:, index, : len(other)] = 1 - frames @ other.T
    # Steps along a row are a running minimum over prefix sums, so only the rows need a loop.
    prefix = costs.cumsum(axis=2)
    total = prefix[0]
    for cost, sums in zip(costs[1:], prefix[1:], strict=True):
        entry = total.copy()
        np.minimum(total[:, 1:], total[:, :-1], out=entry[:, 1:])
        total = sums + np.minimum.accumulate(entry + cost - sums, axis=1)
    return total[np.arange(len(others)), lengths - 1] / (len(frames) + lengths)


def distances_from_controls(
    frames: Sequence[np.ndarray], speakers: np.ndarray, control: np.ndarray
) -> np.ndarray:
    """For recordings of one prompt, the mean DTW distance from the other speakers' controls.

    Of too many controls, an evenly spaced sample serves.
    """
    unit = [f / np.linalg.norm(f, axis=1, keepdims=True) for f in map(np.float32, frames)]
    distances = np.full(len(frames), np.nan)
    controls = np.flatnonzero(control)
    count = min(len(controls), MOST_CONTROLS_FOR_DTW)
    controls = controls[np.linspace(0, len(controls) - 1, count).round().astype(int)]
    for index, own in enumerate(unit):
        others = [unit[i] for i in controls if speakers[i] != speakers[index]]
        if others:
            distances[index] = dtw_distances(own, others).mean()
    return distances
