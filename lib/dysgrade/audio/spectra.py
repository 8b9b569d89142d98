"""Frames, mel spectra and cepstra. The defaults are torchaudio's, on the tracks' 10 ms grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy

from dysgrade.audio.clip import SAMPLE_RATE

WINDOW = 400  # samples
HOP = 160
BLOCK = 2000  # frames
BANDS = 40
COEFFICIENTS = 13
RANGE_DB = 80
NYQUIST_HZ = SAMPLE_RATE / 2


@dataclass(frozen=True)
class MelSpectrum:
    """How audio is cut into frames, and a frame's spectrum into bands."""

    window: int = WINDOW
    hop: int = HOP
    bands: int = BANDS
    padding: Literal["reflect", "constant", "edge"] = "reflect"
    scale: Literal["htk", "slaney"] = "htk"
    equal: Literal["height", "area"] = "height"  # what is 1 in every band's triangle

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a frame's spectrum, in Hz."""
        return np.fft.rfftfreq(self.window, 1 / SAMPLE_RATE)

    def frames(self, audio: np.ndarray) -> np.ndarray:
        """The frames, shaped (frames, window). Frame i is centred on sample i * hop."""
        padded = np.pad(audio, self.window // 2, mode=self.padding)
        return np.lib.stride_tricks.sliding_window_view(padded, self.window)[:: self.hop]

    def spectra(self, audio: np.ndarray) -> np.ndarray:
        """The complex spectrum of each frame, under a periodic Hann window."""
        return self._transformed(self.frames(audio))

    def spectra_in_blocks(self, audio: np.ndarray) -> Iterator[np.ndarray]:
        """The same, a few seconds at a time. Those of a passage would take half a gigabyte."""
        frames = self.frames(audio)
        return map(self._transformed, np.split(frames, range(BLOCK, len(frames), BLOCK)))

    def band_power(self, spectra: np.ndarray) -> np.ndarray:
        """The power in each band, shaped (frames, bands)."""
        return (spectra.real**2 + spectra.imag**2) @ self._filters

    def _transformed(self, frames: np.ndarray) -> np.ndarray:
        return scipy.fft.rfft(frames * np.hanning(self.window + 1)[:-1])

    @cached_property
    def _filters(self) -> np.ndarray:
        corners = (_htk_hz if self.scale == "htk" else _slaney_hz)(self.bands + 2)
        triangles = []
        for hz in np.lib.stride_tricks.sliding_window_view(corners, 3):
            peak = 1 if self.equal == "height" else 2 / (hz[2] - hz[0])
            triangles.append(np.interp(self.frequencies, hz, [0, peak, 0]))
        return np.column_stack(triangles)


_TRACKS = MelSpectrum()


def mel_power(audio: np.ndarray) -> np.ndarray:
    """The power in each band, shaped (frames, BANDS). Frame i is centred on sample i * HOP."""
    return np.concatenate([*map(_TRACKS.band_power, _TRACKS.spectra_in_blocks(audio))])


def decibels(power: np.ndarray | float) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-10))


def cepstra(band_power: np.ndarray, coefficients: int) -> np.ndarray:
    """Each frame's first cosine coefficients, of levels within RANGE_DB of the loudest of all."""
    levels = decibels(band_power)
    levels = np.maximum(levels, levels.max() - RANGE_DB)
    return scipy.fft.dct(levels, norm="ortho")[:, :coefficients]


def mfcc(audio: np.ndarray) -> np.ndarray:
    return cepstra(mel_power(audio), COEFFICIENTS)


def deltas(track: np.ndarray) -> np.ndarray:
    """Each frame's slope, by five-point regression with the edges repeated."""
    x = np.pad(track, ((2, 2), (0, 0)), mode="edge")
    return (x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10


def _htk_hz(count: int) -> np.ndarray:
    """Frequencies that are evenly spaced on HTK's scale."""
    return 700 * (np.geomspace(1, 1 + NYQUIST_HZ / 700, count) - 1)


def _slaney_hz(count: int) -> np.ndarray:
    """The same on Slaney's scale: 15 mels to 1 kHz, then 27 per factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(NYQUIST_HZ / 1000) / np.log(6.4), count)
    return np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
