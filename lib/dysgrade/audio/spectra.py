"""Mel spectra and MFCCs, as torchaudio defines them, on the 10 ms grid that all tracks share."""

from functools import cache

import numpy as np
import scipy.fft

from dysgrade.audio.clip import SAMPLE_RATE

WINDOW = 400  # samples
HOP = 160
BANDS = 40
COEFFICIENTS = 13
RANGE_DB = 80


def mel_power(audio: np.ndarray) -> np.ndarray:
    """(frames, BANDS). Frame i is centred on sample i * HOP."""
    padded = np.pad(audio, WINDOW // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    spectrum = scipy.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])
    return (spectrum.real**2 + spectrum.imag**2) @ _filters()


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-10))


def mfcc(audio: np.ndarray) -> np.ndarray:
    levels = decibels(mel_power(audio))
    levels = np.maximum(levels, levels.max() - RANGE_DB)
    return scipy.fft.dct(levels, norm="ortho")[:, :COEFFICIENTS]


def deltas(track: np.ndarray) -> np.ndarray:
    """Five-point regression with the edges repeated."""
    x = np.pad(track, ((2, 2), (0, 0)), mode="edge")
    return (x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10


@cache
def _filters() -> np.ndarray:
    """Triangles of height 1 on the HTK mel scale."""
    corners = 700 * (np.geomspace(1, 1 + SAMPLE_RATE / 2 / 700, BANDS + 2) - 1)
    frequencies = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    triangles = [np.interp(frequencies, corners[b : b + 3], [0, 1, 0]) for b in range(BANDS)]
    return np.column_stack(triangles)
