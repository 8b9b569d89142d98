"""Hyb-DysNet's two hand-made streams, both from the first five seconds of an attempt.

The spectral descriptors are librosa's, with its defaults. They are computed here from one
spectrogram, because librosa compiles code with numba in every new environment.
"""

import os
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.heard import heard_audio
from dysgrade.audio.spectra import MelSpectrum, cepstra

HEARD = 5 * SAMPLE_RATE  # samples
LIBROSA = MelSpectrum(2048, 512, bands=128, padding="constant", scale="slaney", equal="area")
MFCCS = 20
DELTA_FRAMES = 9
ROLL_OFF = 0.85


def egemaps(clip: Clip) -> Row:
    """The 88 functionals of eGeMAPSv02, in openSMILE's order."""
    # openSMILE casts to 16 bits, where a sample at or past full scale would wrap around.
    audio = np.clip(heard_audio(clip)[:HEARD], -1, 1 - 2**-15)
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
    from scipy.signal import savgol_filter

    audio = heard_audio(clip)[:HEARD].astype(np.float64)
    spectra = LIBROSA.spectra(audio)
    mfcc = cepstra(LIBROSA.band_power(spectra), MFCCS)
    enough = len(mfcc) >= DELTA_FRAMES
    delta = savgol_filter(mfcc, DELTA_FRAMES, 1, 1, axis=0, mode="interp" if enough else "nearest")
    negative = replace(LIBROSA, padding="edge").frames(audio < -1e-10)
    crossings = np.diff(negative).sum(axis=1) / LIBROSA.window
    rms = np.sqrt(np.mean(LIBROSA.frames(audio) ** 2, axis=1))
    tracks = np.column_stack([mfcc, delta, crossings, *_shape(np.abs(spectra)), rms])
    return {"values": np.concatenate([tracks.mean(axis=0), tracks.std(axis=0)]).astype(np.float32)}


def _shape(magnitude: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centroid, bandwidth and roll-off of each frame, in Hz; 0 in digital silence."""
    hz = LIBROSA.frequencies
    share = magnitude / np.maximum(magnitude.sum(axis=1, keepdims=True), 1e-30)
    centroid = share @ hz
    bandwidth = np.sqrt(np.sum(share * (hz - centroid[:, None]) ** 2, axis=1))
    return centroid, bandwidth, hz[np.argmax(share.cumsum(axis=1) >= ROLL_OFF, axis=1)]
