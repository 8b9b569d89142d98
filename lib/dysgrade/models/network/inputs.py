"""What the network hears of a recording, and how a fold standardises it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.spectra import HOP
from dysgrade.studies.network import NETWORK_HEARS_S

MOST_TRACK_FRAMES = NETWORK_HEARS_S * SAMPLE_RATE // HOP + 1
F0, VOICING = 0, 1  # columns of the suprasegmental track


@dataclass(frozen=True)
class Utterance:
    """Each field is (frames, channels). The tracks are NaN where undefined."""

    convolved: np.ndarray  # the output of the encoder's frozen front end
    segmental: np.ndarray
    suprasegmental: np.ndarray

    def track(self, branch: str) -> np.ndarray:
        """A branch's first 4 s. F0 counts as undefined where there is no voicing."""
        frames = getattr(self, branch)[:MOST_TRACK_FRAMES].astype(np.float32)
        if branch == "suprasegmental":
            frames[frames[:, VOICING] != 1, F0] = np.nan
        return frames


def track_statistics(utterances: Sequence[Utterance], branch: str) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and population deviation over its defined frames."""
    frames = np.ma.masked_invalid(np.concatenate([each.track(branch) for each in utterances]))
    mean = frames.mean(axis=0, dtype=float).filled(0)
    deviation = frames.std(axis=0, dtype=float).filled(0)
    deviation[deviation == 0] = 1
    if branch == "suprasegmental":
        mean[VOICING], deviation[VOICING] = 0, 1
    return mean, deviation
