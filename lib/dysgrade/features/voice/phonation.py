"""Find the sounds of a recording by their level. Silero discards sustained vowels."""

import numpy as np

from dysgrade.audio.levels import FRAME, MEDIAN_FRAMES, frame_levels, noise_level

OVER_NOISE_DB = 10.0
# A trimmed clip has no noise floor to measure, and in a very quiet one breaths are not sound.
UNDER_PEAK_DB = (15.0, 30.0)
FAINTEST_UNDER_PEAK_DB = 45.0  # a whisper after the clinician's cue

Run = tuple[int, int]  # the first frame, and the one after the last


def find_phonation(audio: np.ndarray) -> tuple[int, int]:
    """Start and end, in samples, from the first sound to the last. Never an empty span."""
    if len(audio) // FRAME < MEDIAN_FRAMES:
        return 0, len(audio)
    level = frame_levels(audio)
    first, last = np.flatnonzero(level >= _threshold(level.max(), noise_level(level)))[[0, -1]]
    return in_samples((first, last + 1), len(audio))


def find_sounds(level: np.ndarray, noisy: bool = False) -> list[Run]:
    """Each unbroken sound, with edges set by its own peak, so that a loud one hides no other.

    In a `noisy` recording the quietest frames are known to be background, however loud they are.
    """
    peak, noise = level.max(), noise_level(level)
    audible = _threshold(peak, noise, FAINTEST_UNDER_PEAK_DB)
    if noisy:
        audible = max(audible, noise + min(OVER_NOISE_DB, (np.percentile(level, 90) - noise) / 2))
    loud = np.zeros(len(level), bool)
    for start, end in runs(level >= audible):
        loud[start:end] = level[start:end] >= _threshold(level[start:end].max(), noise)
    return runs(loud)


def runs(mask: np.ndarray) -> list[Run]:
    """Each stretch in which the mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def in_samples(run: Run, length: int) -> tuple[int, int]:
    """A run's start and end in a recording of `length` samples, whose last frame takes the rest."""
    return int(run[0]) * FRAME, length if run[1] >= length // FRAME else int(run[1]) * FRAME


def _threshold(peak: float, noise: float, deepest: float = UNDER_PEAK_DB[1]) -> float:
    return float(np.clip(noise + OVER_NOISE_DB, peak - deepest, peak - UNDER_PEAK_DB[0]))
