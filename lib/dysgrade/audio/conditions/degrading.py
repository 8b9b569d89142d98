"""A recording as it would be in a worse room, with noise, or through a poorer microphone."""

from dataclasses import dataclass
from math import inf

import numpy as np
import scipy

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.levels import frame_powers
from dysgrade.audio.spectra import NYQUIST_HZ

FILTER_ORDER = 8
FIRST_REFLECTION_S = 0.003
ACTIVE_RANGE_DB = 25  # frames this near the loudest count towards the speech's level
MURMURING_VOICES = 6
TONE_POINTS_HZ = (60, 250, 600, 1500, 3500, NYQUIST_HZ)


@dataclass(frozen=True)
class Degradation:
    """The defaults change nothing."""

    reverberation_s: float = 0.0
    direct_db: float = 0.0  # over the reverberant sound
    snr_db: float = inf
    noise_slope: float = 1.0  # its power falls as this power of frequency: 0 is white, 1 pink
    murmur: bool = False  # the noise is voices in place of that
    tone_db: float = 0.0  # the deviation of a random, smooth equaliser on speech and on noise
    band_hz: tuple[float, float] | None = None

    def __call__(self, audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The degraded samples, with the length and the peak of `audio`."""
        x = _toned(audio, self.tone_db, rng)
        if self.reverberation_s:
            room = room_response(self.reverberation_s, self.direct_db, rng)
            x = scipy.signal.fftconvolve(x, room)[: len(x)]
        if self.snr_db < inf:
            noise = _murmur(audio, rng) if self.murmur else _hiss(len(x), self.noise_slope, rng)
            x = with_noise(x, _toned(noise, self.tone_db, rng), self.snr_db)
        if self.band_hz:
            band = scipy.signal.butter(
                FILTER_ORDER, self.band_hz, "bandpass", fs=SAMPLE_RATE, output="sos"
            )
            x = scipy.signal.sosfilt(band, x)
        return (x * np.abs(audio).max() / max(np.abs(x).max(), 1e-12)).astype(np.float32)


def random_degradation(rng: np.random.Generator) -> Degradation:
    """A training copy's conditions. Each fault is sometimes absent, so mild copies occur too."""
    room, noise, murmur, band = rng.random(4) < (0.6, 0.7, 0.35, 0.4)
    return Degradation(
        reverberation_s=rng.uniform(0.2, 0.9) * room,
        direct_db=rng.uniform(-3, 10),
        snr_db=rng.uniform(5, 25) if noise else inf,
        noise_slope=rng.uniform(0, 2),
        murmur=bool(murmur),
        tone_db=rng.uniform(0, 5),
        band_hz=(rng.uniform(50, 400), 3000 * 2.5 ** rng.random()) if band else None,
    )


def room_response(reverberation_s: float, direct_db: float, rng: np.random.Generator) -> np.ndarray:
    """The direct sound, and noise that falls by 60 dB in that time (Polack's model)."""
    times = np.arange(round(reverberation_s * SAMPLE_RATE)) / SAMPLE_RATE
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / reverberation_s)
    response[times < FIRST_REFLECTION_S] = 0
    response[0] = np.linalg.norm(response) * 10 ** (direct_db / 20)
    return response


def with_noise(audio: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    """The sum, with the noise that far under the speech. Pauses do not lower the speech's level."""
    powers = frame_powers(audio)
    level = powers[powers >= powers.max() / 10 ** (ACTIVE_RANGE_DB / 10)].mean()
    return audio + noise * np.sqrt(level / max(noise.var(), 1e-20) / 10 ** (snr_db / 10))


def _hiss(length: int, slope: float, rng: np.random.Generator) -> np.ndarray:
    hz = _frequencies(length).clip(TONE_POINTS_HZ[0])
    return _filtered(rng.standard_normal(length), hz ** (-slope / 2))


def _murmur(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The recording itself, backwards at several speeds: no other speaker enters a copy."""
    steps = np.arange(len(audio))
    places = [
        rng.uniform(0, len(audio)) - rng.uniform(0.7, 1.4) * steps for _ in range(MURMURING_VOICES)
    ]
    return np.sum([np.interp(each % len(audio), steps, audio) for each in places], axis=0)


def _toned(audio: np.ndarray, deviation_db: float, rng: np.random.Generator) -> np.ndarray:
    points = rng.normal(0, deviation_db, len(TONE_POINTS_HZ))
    gains_db = np.interp(_frequencies(len(audio)), TONE_POINTS_HZ, points)
    return _filtered(audio, 10 ** (gains_db / 20))


def _frequencies(length: int) -> np.ndarray:
    return scipy.fft.rfftfreq(scipy.fft.next_fast_len(length), 1 / SAMPLE_RATE)


def _filtered(audio: np.ndarray, gains: np.ndarray) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(audio))
    return scipy.fft.irfft(scipy.fft.rfft(audio, size) * gains, size)[: len(audio)]
