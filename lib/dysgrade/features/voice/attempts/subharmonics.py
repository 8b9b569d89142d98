"""Tell a rough voice's own lines under its pitch from mains hum, which would be subtracted."""

import numpy as np
from scipy.signal import periodogram

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.hum import LOWEST_RESONANCE_HZ, PLAIN_CONTRAST_DB, Hum
from dysgrade.audio.levels import frame_levels, has_quiet_ends, noise_level

LINE_HZ = 3.0  # to either side
LOWEST_HZ = 20.0
RIVAL, PITCH, RESONANT = 0.5, 2.0, 0.3  # amplitudes, over that of the line at the mains frequency
ODD_HARMONICS = np.arange(7, 31, 2)


def is_the_voices_own(audio: np.ndarray, hum: Hum) -> bool:
    """Whether lines that were found within a voice, and in no pause, are its subharmonics.

    Hum has one line under 1.5 times the mains, and fades upwards. A pattern of cycles has a comb
    of lines there. Cycles in pairs have their pitch an octave over the line, and odd harmonics
    that the vowel's resonances raise.
    """
    level, lowest = frame_levels(audio), min(hum.lines)
    paused = has_quiet_ends(level) or level.max() - noise_level(level) > PLAIN_CONTRAST_DB
    hum_alone = sum(amplitude**2 / 2 for amplitude in hum.lines.values()) > audio.var() / 2
    resonant = max(hum.lines, key=hum.lines.__getitem__) > LOWEST_RESONANCE_HZ
    if paused or (hum_alone and not resonant) or lowest > 1.5 * hum.mains_hz:
        return False
    hz, power = periodogram(audio, SAMPLE_RATE, "hann", 4 * len(audio), scaling="spectrum")
    share = np.sqrt(2 * power) / hum.lines[lowest]
    beside = (hz > LOWEST_HZ) & (hz < 1.25 * lowest) & (np.abs(hz - lowest) > LINE_HZ)
    octave, *odd = np.interp(lowest * np.append(2, ODD_HARMONICS), hz, share)
    paired = octave > PITCH and np.greater(odd, RESONANT).sum() > 1
    return bool(share[beside].max() > RIVAL or paired)
