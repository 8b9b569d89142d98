"""Find a sustained vowel or a syllable train by its level. Silero discards sustained vowels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dysgrade.audio.clip import SAMPLE_RATE

FRAME = SAMPLE_RATE // 100  # samples: 10 ms
MEDIAN_FRAMES = 7  # removes a click or a tap of up to 30 ms
OVER_NOISE_DB = 10.0
# A trimmed clip has no noise floor to measure, and in a very quiet one breaths are not sound.
UNDER_PEAK_DB = (15.0, 30.0)


def find_phonation(audio: np.ndarray) -> tuple[int, int]:
    """Start and end, in samples, from the first sound to the last. Never an empty span."""
    count = len(audio) // FRAME
    if count < MEDIAN_FRAMES:
        return 0, len(audio)
    power = audio[: count * FRAME].reshape(count, FRAME).var(axis=1, dtype=np.float64)
    padded = np.pad(10 * np.log10(power + 1e-12), MEDIAN_FRAMES // 2, mode="reflect")
    level = np.median(sliding_window_view(padded, MEDIAN_FRAMES), axis=1)
    peak, noise = level.max(), np.percentile(level, 5)
    threshold = np.clip(noise + OVER_NOISE_DB, peak - UNDER_PEAK_DB[1], peak - UNDER_PEAK_DB[0])
    first, last = np.flatnonzero(level >= threshold)[[0, -1]]
    return int(first) * FRAME, len(audio) if last == count - 1 else int(last + 1) * FRAME
