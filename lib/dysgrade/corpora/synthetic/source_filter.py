"""A source-filter voice that sustains vowels and repeats syllables, with a chosen impairment."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

RATE = 8000  # Hz, as in SAND
MARGIN_S = 0.1  # of silence at each end
NEUTRAL_HZ = np.array([500, 1500, 2500])
FORMANTS_HZ = {
    "a": (750, 1200, 2550),
    "e": (450, 1900, 2550),
    "i": (290, 2250, 2900),
    "o": (480, 850, 2500),
    "u": (320, 780, 2350),
}
BANDWIDTHS_HZ = (80, 110, 160)
BURSTS_HZ = {"pa": 700, "ta": 3200, "ka": 1800}
BURST_S = 0.015


@dataclass(frozen=True)
class Voice:
    f0: float  # Hz
    tract: float  # multiplies the formants
    jitter: float  # standard deviations, as shares of a cycle's period and amplitude
    shimmer: float
    breathiness: float  # noise over the source's RMS
    tremor: float  # depths, as shares of F0
    flutter: float
    centralisation: float  # share of the way to the neutral vowel
    syllable_rate: float  # per second
    irregularity: float  # standard deviation, as a share of the syllable interval
    leak: float  # amplitude left during a closure


def say(voice: Voice, task: str, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """A vowel or a syllable train with a peak of 1, between two silences."""
    margin = round(MARGIN_S * RATE)
    time = np.arange(round(seconds * RATE) - 2 * margin) / RATE
    sound = _vowel(voice, task[-1], time, rng)
    if task in BURSTS_HZ:
        sound = _articulate(sound, voice, BURSTS_HZ[task], time, rng)
    sound *= np.minimum(1, np.minimum(time, time[::-1]) / 0.03)
    return np.pad(sound / np.abs(sound).max(), margin)


def _vowel(voice: Voice, vowel: str, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    wobble = sum(
        depth * np.sin(2 * np.pi * (rng.uniform(*hz) * time + rng.random()))
        for depth, hz in ((voice.tremor, (4, 7)), (voice.flutter, (10, 13)))
    )
    cycle = (voice.f0 * time).astype(int)
    unsteady = 1 + wobble + voice.jitter * rng.standard_normal(cycle[-1] + 1)[cycle]
    phase = np.cumsum(voice.f0 * unsteady) / RATE
    harmonics = np.arange(1, int(0.47 * RATE / voice.f0))
    # One band-limited cycle, read at the running phase, so that periods need not be whole samples.
    shape = np.fft.irfft(np.r_[0, 1 / harmonics], 2048)
    source = np.interp(phase + 0.5, np.arange(2048) / 2048, shape / shape.std(), period=1)
    pulse = phase.astype(int)
    source *= 1 + 4 * wobble + voice.shimmer * rng.standard_normal(pulse[-1] + 1)[pulse]
    sound = source + voice.breathiness * rng.standard_normal(len(time))
    target = np.array(FORMANTS_HZ[vowel])
    formants = voice.tract * (target + voice.centralisation * (NEUTRAL_HZ - target))
    for hz, bandwidth in zip(formants, BANDWIDTHS_HZ, strict=True):
        sound = _resonate(sound, hz, bandwidth)
    return sound


def _articulate(
    vowel: np.ndarray, voice: Voice, burst_hz: float, time: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    count = int(2 * time[-1] * voice.syllable_rate) + 3
    intervals = np.exp(voice.irregularity * rng.standard_normal(count)) / voice.syllable_rate
    starts = np.r_[0, np.cumsum(intervals)]
    position = np.interp(time, starts, np.arange(len(starts)))
    opening = np.interp(position % 1, [0.1, 0.2, 0.55, 0.75], [voice.leak, 1, 0.8, voice.leak])
    in_burst = time - starts[position.astype(int)] < BURST_S
    bursts = _resonate(rng.standard_normal(len(time)), burst_hz, 600) * in_burst
    return vowel * opening + 0.2 * vowel.std() * bursts


def _resonate(sound: np.ndarray, hz: float, bandwidth: float) -> np.ndarray:
    radius = np.exp(-np.pi * bandwidth / RATE)
    sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], sound)
    return sound / sound.std()
