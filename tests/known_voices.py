"""Signals whose clinical measures are known from how they are built."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy.signal import lfilter

from dysgrade.audio.sound import Sound

RATES = (8_000, 16_000, 44_100)


@dataclass
class Vowel:
    samples: np.ndarray
    periods: np.ndarray
    amplitudes: np.ndarray


def at_16k(samples, rate):
    return Sound(samples.astype(np.float32), rate).resampled()


def vowel(
    rate,
    f0=125,
    seconds=2.5,
    jitter=0.0,
    shimmer=0.0,
    fm=(0, 0),
    am=(0, 0),
    alternation=0.0,
    seed=0,
):
    """The same damped resonances, started at exactly known times. fm and am are (Hz, depth)."""
    rng = np.random.default_rng(seed)
    times, amplitudes = [0.0], []
    while (now := times[-1]) < seconds:
        hz = f0 * (1 + fm[1] * np.sin(2 * np.pi * fm[0] * now))
        times.append(now + (1 + jitter * rng.standard_normal()) / hz)
        wobble = am[1] * np.sin(2 * np.pi * am[0] * now) + alternation * (-1) ** len(times)
        amplitudes.append(1 + wobble + shimmer * rng.standard_normal())
    fine = 4 * rate  # built at a higher rate, so that nothing aliases
    poles = -np.pi * 200 + 2j * np.pi * np.array([700, 1200, 2600, 3400])
    every = np.r_[poles, poles.conj(), -2 * np.pi * 100]  # the last is the glottal slope
    residues = np.array([1 / np.prod(pole - every[every != pole]) for pole in poles])
    samples = np.zeros(round((seconds + 0.1) * fine))
    for start, amplitude in zip(times, amplitudes, strict=False):
        index = int(np.ceil(start * fine)) + np.arange(round(0.015 * fine))
        decay = np.exp(np.outer(index / fine - start, poles)) @ residues
        samples[index] += amplitude * decay.real
    samples = soxr.resample(samples / np.abs(samples).max(), fine, rate)[: round(seconds * rate)]
    return Vowel(0.5 * samples, np.diff(times), np.array(amplitudes))


def train(rate, onsets, length=0.09, leak=0.01, levels_db=None, seed=0):
    """Syllables whose vowels are half risen at `onsets`, each after a burst of noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(round((onsets[-1] + length + 0.3) * rate)) / rate
    voiced = sum(np.sin(2 * np.pi * 130 * n * time) / n for n in range(1, 20))
    opening, bursts = np.full(len(time), leak), np.zeros(len(time))
    levels_db = np.zeros(len(onsets)) if levels_db is None else levels_db
    for onset, level in zip(onsets, levels_db, strict=True):
        shape = np.interp(time - onset, [-0.015, 0.015, length - 0.02, length], [0, 1, 0.9, 0])
        opening = np.maximum(opening, 10 ** (level / 20) * shape)
        bursts[(time > onset - 0.035) & (time < onset - 0.025)] = 0.2
    return 0.2 * (voiced * opening + (bursts + 0.001) * rng.standard_normal(len(time)))


def resonant_vowel(rate, f0, formants, seconds=1.0):
    """A sawtooth through an all-pole tract with these formants."""
    time = np.arange(round(seconds * 48_000)) / 48_000
    samples = sum(np.sin(2 * np.pi * f0 * n * time) / n for n in range(1, int(6000 / f0)))
    for hz in formants:
        pole = np.exp((-np.pi * (60 + 0.03 * hz) + 2j * np.pi * hz) / 48_000)
        samples = lfilter([1], np.poly([pole, pole.conj()]), samples)
    return soxr.resample(0.5 * samples / np.abs(samples).max(), 48_000, rate)
