"""Weaken a room's steady noise and late echo. The result is for finding speech, not measuring."""

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.signal import istft, lfilter, stft

WINDOW, OVERLAP = 512, 384  # samples, so a frame every 8 ms
QUIET_PERCENTILE = 15
NOISE_WEIGHT, LEAST_GAIN = 1.5, 0.2
# The echo is taken to be this share of the sound before it, from 48 ms back and fading.
ECHO_SHARE, ECHO_DELAY, ECHO_DECAY = 0.3, 6, 0.7
SMOOTHING = 3  # bins and frames


def noise_spectrum(audio: np.ndarray) -> np.ndarray:
    """The mean power of the quietest frames, in each bin."""
    power = np.abs(_spectra(audio)) ** 2
    totals = power.sum(axis=0)
    return power[:, totals <= np.percentile(totals, QUIET_PERCENTILE)].mean(axis=1)


def without_room(audio: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The audio after spectral subtraction. `noise` is the recording's `noise_spectrum`."""
    spectra = _spectra(audio)
    power = uniform_filter(np.abs(spectra).astype(float) ** 2, SMOOTHING)
    echo = lfilter([0] * ECHO_DELAY + [1 - ECHO_DECAY], [1, -ECHO_DECAY], power)
    share = (NOISE_WEIGHT * noise[:, None] + ECHO_SHARE * echo) / np.maximum(power, 1e-20)
    gains = np.sqrt(np.clip(1 - share, LEAST_GAIN**2, 1))
    return istft(spectra * gains, nperseg=WINDOW, noverlap=OVERLAP)[1][: len(audio)]


def _spectra(audio: np.ndarray) -> np.ndarray:
    padded = np.pad(audio, (0, max(0, WINDOW - len(audio))))
    return stft(padded, nperseg=WINDOW, noverlap=OVERLAP)[2]
