"""The parts of an untidy recording at 16 kHz, to be joined with `take`."""

from functools import cache

import numpy as np
from parselmouth.praat import call
from scipy.signal import butter, lfilter, sosfilt

RATE = 16_000
LEVEL = 0.05  # RMS of a vowel
TRACTS = {
    "a": (760, 1180, 2500, 3500),
    "e": (470, 1900, 2520, 3500),
    "i": (285, 2240, 2950, 3500),
    "o": (470, 830, 2480, 3450),
    "u": (315, 790, 2280, 3400),
}


def noise(seconds, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * RATE))


def at_level(sound, db=0.0):
    fade = np.minimum(1, np.arange(len(sound)) / 160)
    return sound / sound.std() * LEVEL * 10 ** (db / 20) * fade * fade[::-1]


def through(source, formants):
    for hz in formants:
        pole = np.exp((-np.pi * (60 + 0.03 * hz) + 2j * np.pi * hz) / RATE)
        source = lfilter([1], np.poly([pole, pole.conj()]), source)
    return source


@cache
def held(vowel="a", seconds=2.0, f0=130.0, db=0.0, jitter=0.002):
    """A vowel whose cycles vary in length by `jitter`, as a standard deviation."""
    periods = (1 + jitter * np.random.default_rng(1).standard_normal(int(2 * seconds * f0))) / f0
    time = np.arange(round(seconds * RATE)) / RATE
    phase = np.interp(time, np.r_[0, periods.cumsum()], np.arange(len(periods) + 1))
    source = sum(np.sin(2 * np.pi * n * phase) / n for n in range(1, int(5000 / f0)))
    return at_level(through(source, TRACTS[vowel]), db)


def whisper(vowel="a", seconds=2.0, db=-10.0):
    source = np.diff(noise(seconds, 2), prepend=0)
    return at_level(through(source, TRACTS[vowel]), db)


def breath(seconds=0.6, db=-18.0):
    air = sosfilt(butter(1, (600, 1900), "bandpass", fs=RATE, output="sos"), noise(seconds, 3))
    return at_level(air * np.sin(np.linspace(0, np.pi, len(air))) ** 0.7, db)


def cough(db=10.0):
    air = sosfilt(butter(1, (250, 2500), "bandpass", fs=RATE, output="sos"), noise(0.35, 4))
    return at_level(air * np.exp(-np.arange(len(air)) / 2500), db)


@cache
def spoken(text="Take a deep breath and keep it going", db=0.0):
    synthesiser = call("Create SpeechSynthesizer", "English (Great Britain)", "Male1")
    return at_level(call(synthesiser, "To Sound", text, False)[0].resample(RATE).values[0], db)


def gap(seconds):
    return np.zeros(round(seconds * RATE))


def syllables(per_second, count, length=0.16, sound=held):
    one = sound("a", length) * np.minimum(1, 3 * np.hanning(round(length * RATE)))
    return np.tile(np.r_[one, gap(1 / per_second - length)], count)


def take(*parts, snr_db=50.0, margin_s=0.5):
    sound = np.concatenate([gap(margin_s), *parts, gap(margin_s)])
    return (sound + LEVEL * 10 ** (-snr_db / 20) * noise(len(sound) / RATE, 5)).astype(np.float32)


def with_hum(sound, mains_hz, db, gains=(1, 0.4, 0.7, 0.1, 0.3)):
    time = np.arange(len(sound)) / RATE
    hum = sum(g * np.sin(2 * np.pi * mains_hz * n * time + n) for n, g in enumerate(gains, 1))
    return (sound + hum / hum.std() * LEVEL * 10 ** (db / 20)).astype(np.float32)
