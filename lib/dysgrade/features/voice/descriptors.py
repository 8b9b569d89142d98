"""Hyb-DysNet's two hand-made streams, both from the first five seconds of a recording.

The spectral descriptors are librosa's, with its defaults. They are computed here from one
spectrogram, because librosa compiles code with numba in every new environment.
"""

import os
import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row

HEARD = 5 * SAMPLE_RATE  # samples
FRAME, HOP = 2048, 512  # samples
MEL_BANDS, MFCCS = 128, 20
DELTA_FRAMES = 9
DYNAMIC_RANGE_DB = 80.0
ROLL_OFF = 0.85
FREQUENCIES = np.linspace(0, SAMPLE_RATE / 2, FRAME // 2 + 1)


def egemaps(clip: Clip) -> Row:
    """The 88 functionals of eGeMAPSv02, in openSMILE's order."""
    # openSMILE casts to 16 bits, where a sample at or past full scale would wrap around.
    audio = np.clip(clip.audio[:HEARD], -1, 1 - 2**-15)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Segment too short")  # the values are then NaN
        values = _smile()(audio, SAMPLE_RATE)
    return {"values": np.asarray(values, dtype=np.float32).ravel()}


@cache
def _smile() -> Any:
    import opensmile

    # Its binding encodes the paths of its own files with `bytes(path, "ascii")`, and has no option.
    vars(opensmile.core.lib)["bytes"] = _as_the_system_encodes
    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def _as_the_system_encodes(text: str, _: str) -> bytes:
    return text.encode("mbcs") if os.name == "nt" else os.fsencode(text)


def spectral(clip: Clip) -> Row:
    """The means of 45 tracks, then their standard deviations.

    The tracks are 20 MFCCs, their deltas, zero-crossing rate, centroid, bandwidth, roll-off, RMS.
    """
    from scipy.signal import get_window, savgol_filter

    audio = clip.audio[:HEARD].astype(np.float64)
    frames = _frames(np.pad(audio, FRAME // 2))
    magnitude = np.abs(np.fft.rfft(frames * get_window("hann", FRAME)))
    mfcc = _mfcc(magnitude**2)
    enough = len(mfcc) >= DELTA_FRAMES
    delta = savgol_filter(mfcc, DELTA_FRAMES, 1, 1, axis=0, mode="interp" if enough else "nearest")
    negative = _frames(np.pad(audio < -1e-10, FRAME // 2, mode="edge"))
    crossings = np.diff(negative).sum(axis=1) / FRAME
    rms = np.sqrt(np.mean(frames**2, axis=1))
    tracks = np.column_stack([mfcc, delta, crossings, *_shape(magnitude), rms])
    return {"values": np.concatenate([tracks.mean(axis=0), tracks.std(axis=0)]).astype(np.float32)}


def _frames(padded: np.ndarray) -> np.ndarray:
    return sliding_window_view(padded, FRAME)[::HOP]


def _mfcc(power: np.ndarray) -> np.ndarray:
    from scipy.fft import dct

    level = 10 * np.log10(np.maximum(power @ _mel_filters().T, 1e-10))
    return dct(np.maximum(level, level.max() - DYNAMIC_RANGE_DB), norm="ortho")[:, :MFCCS]


@cache
def _mel_filters() -> np.ndarray:
    """Triangles of equal area on Slaney's scale: 15 mels to 1 kHz, then 27 per factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(FREQUENCIES[-1] / 1000) / np.log(6.4), MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(FREQUENCIES, hz, [0, 2 / (hz[2] - hz[0]), 0]) for hz in corners])


def _shape(magnitude: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centroid, bandwidth and roll-off of each frame, in Hz; 0 in digital silence."""
    share = magnitude / np.maximum(magnitude.sum(axis=1, keepdims=True), 1e-30)
    centroid = share @ FREQUENCIES
    bandwidth = np.sqrt(np.sum(share * (FREQUENCIES - centroid[:, None]) ** 2, axis=1))
    return centroid, bandwidth, FREQUENCIES[np.argmax(share.cumsum(axis=1) >= ROLL_OFF, axis=1)]
