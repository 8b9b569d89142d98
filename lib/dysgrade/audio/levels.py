"""A recording's level every 10 ms, and its noise floor."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dysgrade.audio.clip import SAMPLE_RATE

FRAME_RATE = 100  # Hz
FRAME = SAMPLE_RATE // FRAME_RATE  # samples
MEDIAN_FRAMES = 7  # removes a click or a tap of up to 30 ms
END_FRAMES = 15
LEAST_CONTRAST_DB, LEVEL_ENDS_DB = 4.0, 3.0


def has_quiet_ends(level: np.ndarray) -> bool:
    """Whether the recording starts and ends at its lowest level, and holds something louder."""
    noise = noise_level(level)
    ends = max(np.median(level[:END_FRAMES]), np.median(level[-END_FRAMES:]))
    return bool(
        ends < noise + LEVEL_ENDS_DB and np.percentile(level, 90) > noise + LEAST_CONTRAST_DB
    )


def frame_levels(audio: np.ndarray) -> np.ndarray:
    """The level of each frame in dB under full scale, without clicks."""
    padded = np.pad(10 * np.log10(frame_powers(audio) + 1e-12), MEDIAN_FRAMES // 2, mode="reflect")
    return np.median(sliding_window_view(padded, MEDIAN_FRAMES), axis=1)


def frame_powers(audio: np.ndarray) -> np.ndarray:
    return audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1, dtype=np.float64)


def noise_level(level: np.ndarray) -> float:
    return float(np.percentile(level, 5))
