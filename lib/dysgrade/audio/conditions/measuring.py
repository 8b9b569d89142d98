"""How much a recording echoes, and how wide its band is."""

import numpy as np
import scipy

from dysgrade.audio.clip import Clip, Row
from dysgrade.audio.spectra import MelSpectrum, decibels

DECAY_FRAMES = 15  # 150 ms
SMOOTHING_FRAMES = 3
DECAY_BANDS_HZ = ((300, 800), (800, 1700), (1700, 3400))
LOUD_RANGE_DB = 20  # a fall counts only from this near the band's peak
REFERENCE_HZ = (2000, 3000)
EDGE_DB = 35  # under the reference
SMOOTHING_BINS = 5

_SPECTRUM = MelSpectrum()


def conditions(clip: Clip) -> Row:
    """`decay_db` is the steepest fall in 150 ms, which echo limits, as noise does."""
    power, hz = np.abs(_SPECTRUM.spectra(clip.audio)) ** 2, _SPECTRUM.frequencies
    bands = [power[:, (hz >= low) & (hz < high)].sum(axis=1) for low, high in DECAY_BANDS_HZ]
    spectrum = decibels(scipy.ndimage.uniform_filter1d(power.mean(axis=0), SMOOTHING_BINS) * 1e6)
    reference = np.median(spectrum[(hz >= REFERENCE_HZ[0]) & (hz <= REFERENCE_HZ[1])])
    return {
        "decay_db": float(np.median(list(map(_steepest_fall, bands)))),
        "bandwidth_hz": float(hz[spectrum > reference - EDGE_DB].max()),
    }


def _steepest_fall(power: np.ndarray) -> float:
    level = decibels(scipy.ndimage.uniform_filter1d(power, SMOOTHING_FRAMES))
    before, after = level[:-DECAY_FRAMES], level[DECAY_FRAMES:]
    falls = (before - after)[before > level.max() - LOUD_RANGE_DB]
    return float(falls.max()) if len(falls) else np.nan
