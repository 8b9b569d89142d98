"""How long a vowel was held, and whether the recording holds all of it."""

import numpy as np

from dysgrade.audio.levels import FRAME, FRAME_RATE, frame_levels, noise_level
from dysgrade.features.voice.contents import Span
from dysgrade.features.voice.phonation import OVER_NOISE_DB, runs

# Lengths are in frames of 10 ms.
BREATH = 35  # a silence this long leaves time to breathe in; a shorter one is a break in the voice
SILENT_DB = 25.0  # under the vowel's median
MARGIN = 10  # of quiet before and after, which shows that the recording did not cut the vowel
QUIET_DB, STILL_DB = 20.0, 3.0  # under the vowel's median, or else as still as the room's noise
AUDIBLE_DB = 6.0


def longest_stretch(audio: np.ndarray, attempt: Span) -> tuple[float, bool]:
    """The seconds of the attempt's longest part on one breath, and whether it is all there."""
    level = frame_levels(audio)
    first, last = attempt[0] // FRAME, min(len(level), attempt[1] // FRAME)
    voice = float(np.median(level[first:last]))
    noise = noise_level(level)
    # Where the recording holds no quiet, its "noise" is the vowel itself.
    in_noise = noise + OVER_NOISE_DB / 2 if voice - noise > OVER_NOISE_DB else -np.inf
    silent = level[first:last] < max(voice - SILENT_DB, in_noise)
    breaths = [edge for a, b in runs(silent) if b - a >= BREATH for edge in (a, b)]
    stretches = first + np.reshape([0, *breaths, last - first], (-1, 2))
    start, end = max(stretches.tolist(), key=lambda run: run[1] - run[0])
    whole = _quiet(level[:start][::-1], voice) and _quiet(level[end:], voice)
    return (end - start) / FRAME_RATE, whole


def _quiet(beyond: np.ndarray, voice: float) -> bool:
    """Whether the level, read away from the vowel, comes to rest. One that only fades does not."""
    if len(beyond) < MARGIN:
        return False
    far_under = beyond < voice - QUIET_DB
    steady = (beyond < voice - AUDIBLE_DB) & (beyond < noise_level(beyond) + STILL_DB)
    return any(b - a >= MARGIN for a, b in runs(far_under)) or any(
        b - a >= 2 * MARGIN for a, b in runs(steady)
    )
