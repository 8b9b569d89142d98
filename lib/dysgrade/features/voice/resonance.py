"""A vowel's formants and spectral envelope."""

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.fft import dct
from scipy.linalg import solve_toeplitz
from scipy.ndimage import median_filter
from scipy.signal import welch
from scipy.stats import iqr

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features.voice.profile import ENVELOPE

BAND_HZ = 3700  # what an 8 kHz recording holds, so that its values compare with any other's
HIGH_VOICE_HZ = 165  # a higher voice usually has a shorter tract, and fewer formants in the band
FORMANT_STEP_S = 0.01
# F1 and F2 of even a centralised vowel lie above these. A lower pole is a harmonic, or nasal.
LOWEST_FORMANTS_HZ = {
    "a": (350, 850), "e": (200, 1200), "i": (150, 1350), "o": (200, 500), "u": (150, 450),
}  # fmt: skip
ENVELOPE_POLES = 10
ENVELOPE_POINTS = 128
SPECTRUM_FRAME = 1024  # samples
# Two frequencies are different resonances when they differ by this ratio and by this much.
APART_RATIO, APART_HZ = 1.22, 150
MOST_STRAYS, MOST_JUMPS = 0.25, 0.05  # shares of the frames


def robust_sd(values: np.ndarray) -> float:
    """The standard deviation, estimated from the quartiles so that tracking errors do not count."""
    return float(iqr(values, scale="normal"))


def formant_tracks(
    sound: parselmouth.Sound, vowel: str, voiced_times: np.ndarray, f0: float
) -> dict[str, np.ndarray]:
    """F1 and F2 in Hz, in those voiced frames that have them."""
    count = 3.5 if f0 > HIGH_VOICE_HZ else 4.0  # Praat fits twice this many poles
    tracks = sound.to_formant_burg(FORMANT_STEP_S, count, BAND_HZ)
    frames = np.unique(np.searchsorted(tracks.xs(), voiced_times).clip(max=tracks.nx - 1))
    poles = np.array([call(tracks, "To Matrix", n).values[0, frames] for n in (1, 2, 3)])
    found, hz = {}, np.zeros(len(frames))
    for name, lowest in zip(("f1", "f2"), LOWEST_FORMANTS_HZ[vowel], strict=True):
        hz = np.where(poles > np.maximum(hz, lowest), poles, np.inf).min(axis=0)
        if np.isfinite(hz).any():
            found[name] = hz[np.isfinite(hz)]
    return found


def jumps(track: np.ndarray) -> bool:
    """Whether a track spends much of its time on another resonance, and leaps to get there."""
    if _apart(track, np.median(track)).mean() < MOST_STRAYS:
        return False
    smooth = median_filter(track, 9, mode="nearest")
    often = _apart(track[1:], track[:-1]).mean() > MOST_JUMPS
    return bool(often or _apart(smooth[1:], smooth[:-1]).any())


def _apart(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    ratio = np.maximum(first, second) / np.minimum(first, second)
    return (ratio > APART_RATIO) & (np.abs(first - second) > APART_HZ)


def envelope(audio: np.ndarray) -> dict[str, float]:
    """The shape, without the level, of an all-pole fit to the long-term spectrum."""
    emphasised = np.diff(audio.astype(np.float64))
    hz, power = welch(emphasised, SAMPLE_RATE, nperseg=SPECTRUM_FRAME)
    power = power[hz <= BAND_HZ]
    correlation = np.fft.irfft(power / power.max() + 1e-8)[: ENVELOPE_POLES + 1]
    inverse_filter = np.r_[1, -solve_toeplitz(correlation[:-1], correlation[1:])]
    level = -20 * np.log10(np.abs(np.fft.rfft(inverse_filter, 2 * ENVELOPE_POINTS)))
    coefficients = dct(level, norm="ortho") / np.sqrt(len(level))
    return dict(zip(ENVELOPE, coefficients[1:], strict=False))
