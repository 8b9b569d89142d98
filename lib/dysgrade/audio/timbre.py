"""The shape of the spectrum, and the vowel that it resembles. Nothing here is fitted to voices."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from dysgrade.audio.clip import SAMPLE_RATE

WINDOW = 512  # samples
SMOOTHING_FRAMES = 9
BLOCK_FRAMES = 2000  # transformed at once, which bounds the memory
HZ = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
CENTRES_HZ = 700 * (np.geomspace(1 + 250 / 700, 1 + 3400 / 700, 24) - 1)  # evenly in mels
BAND_SD_HZ = 110  # wide enough to hide the harmonics of most voices
RANGE_DB = 55.0
UNLIKE, ALIKE, SAME = 0.2, 0.6, 0.85  # degrees of likeness
FORMANTS_HZ = {
    "a": (700, 1150, 2500, 3500),
    "e": (480, 1850, 2500, 3500),
    "i": (280, 2200, 2900, 3500),
    "o": (480, 820, 2450, 3500),
    "u": (310, 760, 2300, 3500),
}
TRACT_SCALES = (0.9, 1.0, 1.1, 1.2, 1.3)  # from a tall man to a child


def shapes(audio: np.ndarray, hop: int) -> np.ndarray:
    """(frames, bands): each frame's resonances in dB, without its level and its slope."""
    padded = np.pad(audio - audio.mean(), ((WINDOW - hop) // 2, WINDOW))
    frames = sliding_window_view(padded, WINDOW)[::hop][: len(audio) // hop]
    power = [
        np.abs(np.fft.rfft(block * np.hanning(WINDOW))) ** 2 @ _bands().T
        for block in np.split(frames, range(BLOCK_FRAMES, len(frames), BLOCK_FRAMES))
    ]
    return _shape(uniform_filter1d(np.concatenate(power), SMOOTHING_FRAMES, axis=0).clip(0))


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The correlation, from -1 to 1, of each shape in `first` with `second`, or its row."""
    sizes = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return np.sum(first * second, axis=-1) / (sizes + 1e-9)


def vowel_fits(shape: np.ndarray) -> dict[str, float]:
    """Each vowel's likeness to the shape, at the length of vocal tract that suits it best."""
    return {vowel: float(likeness(_ideal(vowel), shape).max()) for vowel in FORMANTS_HZ}


def nearest_vowel(shape: np.ndarray) -> str:
    fits = vowel_fits(shape)
    return max(fits, key=fits.__getitem__)


def _shape(power: np.ndarray) -> np.ndarray:
    floor = power.max(axis=1, keepdims=True) * 10 ** (-RANGE_DB / 10) + 1e-20
    level = 10 * np.log10(power + floor)
    trend, _ = np.linalg.qr(np.vander(np.log(CENTRES_HZ), 2))
    return level - level @ trend @ trend.T


@cache
def _bands() -> np.ndarray:
    return np.exp(-0.5 * ((HZ - CENTRES_HZ[:, None]) / BAND_SD_HZ) ** 2)


@cache
def _ideal(vowel: str) -> np.ndarray:
    """(scales, bands): the shapes of an all-pole tract with this vowel's formants."""
    formants = np.outer(TRACT_SCALES, (*FORMANTS_HZ[vowel], 4500))[..., None]
    gains = formants**2 / np.abs(formants**2 - HZ**2 + 1j * HZ * (60 + 0.04 * formants))
    return _shape(gains.prod(axis=1) ** 2 / (1 + (HZ / 200) ** 2) @ _bands().T)
