"""How much a recording echoes, and how wide its band is."""

import numpy as np
import scipy

from dysgrade.audio.clip import Clip, Row
from dysgrade.audio.conditions.bandwidth import bandwidth
from dysgrade.audio.spectra import MelSpectrum, decibels

DECAY_FRAMES = 15  # 150 ms
SMOOTHING_FRAMES = 3
DECAY_BANDS_HZ = ((300, 800), (800, 1700), (1700, 3400))
LOUD_RANGE_DB = 20  # a fall counts only from this near the band's peak

_SPECTRUM = MelSpectrum()


def conditions(clip: Clip) -> Row:
    """`decay_db` is the steepest fall in 150 ms, which echo limits, as noise does."""
    hz = _SPECTRUM.frequencies
    inside = np.array([(hz >= low) & (hz < high) for low, high in DECAY_BANDS_HZ], float)
    bands = np.hstack([inside @ np.abs(x.T) ** 2 for x in _SPECTRUM.spectra_in_blocks(clip.audio)])
    return {
        "decay_db": float(np.median(list(map(_steepest_fall, bands)))),
        "bandwidth_hz": bandwidth(clip.audio),
    }


def _steepest_fall(power: np.ndarray) -> float:
    level = decibels(scipy.ndimage.uniform_filter1d(power, SMOOTHING_FRAMES))
    before, after = level[:-DECAY_FRAMES], level[DECAY_FRAMES:]
    falls = (before - after)[before > level.max() - LOUD_RANGE_DB]
    return float(falls.max()) if len(falls) else np.nan
