"""How long a vowel was held, and whether the recording holds all of it."""

import numpy as np

from dysgrade.audio.levels import FRAME, FRAME_RATE, noise_level
from dysgrade.features.voice.contents import Span
from dysgrade.features.voice.contours import Contours
from dysgrade.features.voice.phonation import OVER_NOISE_DB, runs

# Lengths are in frames of 10 ms.
BREATH = 35  # a silence this long leaves time to breathe in; a shorter one is a break in the voice
SILENT_DB = 25.0  # under the vowel's median
MARGIN = 10  # of quiet before and after, which shows that the recording did not cut the vowel
AUDIBLE_DB = 6.0  # in a noisy room, quiet is without voice and only this far under the vowel


def longest_stretch(contours: Contours, attempt: Span) -> tuple[float, bool]:
    """The seconds of the attempt's longest part on one breath, and whether it is all there."""
    level = contours.level
    first, last = attempt[0] // FRAME, min(len(level), attempt[1] // FRAME)
    voice = float(np.median(level[first:last]))
    noise = noise_level(level)
    # Where the recording holds no quiet, its "noise" is the vowel itself.
    in_noise = noise + OVER_NOISE_DB / 2 if voice - noise > OVER_NOISE_DB else -np.inf
    silent = level[first:last] < max(voice - SILENT_DB, in_noise)
    breaths = [edge for a, b in runs(silent) if b - a >= BREATH for edge in (a, b)]
    stretches = first + np.reshape([0, *breaths, last - first], (-1, 2))
    start, end = max(stretches.tolist(), key=lambda run: run[1] - run[0])
    at_rest = (level < voice - SILENT_DB) | ((level < voice - AUDIBLE_DB) & (contours.f0 == 0))
    whole = all(
        any(b - a >= MARGIN for a, b in runs(side)) for side in (at_rest[:start], at_rest[end:])
    )
    return (end - start) / FRAME_RATE, whole
