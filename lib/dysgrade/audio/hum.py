"""Find mains hum and take it out, since it is as periodic as the steadiest voice."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.levels import (
    FRAME,
    FRAME_RATE,
    frame_levels,
    frame_powers,
    has_quiet_ends,
    noise_level,
)
from dysgrade.audio.timbre import ALIKE, likeness, shapes

MAINS_HZ = (50, 60)
DRIFT_HZ = np.linspace(-0.3, 0.3, 121)
HARMONICS = np.arange(1, 61)
SEARCHED_FRAMES = 20 * FRAME_RATE
QUIET_DB, FEWEST_QUIET_FRAMES = 3.0, 25
PLAIN_CONTRAST_DB = 20.0  # a fading vowel does not lie steadily this far under its peak
PROMINENCE, NEIGHBOURS_HZ = 5.0, 40  # a line's amplitude over the median of the spectrum near it
HARMLESS_UNDER_PEAK_DB = 35.0  # weaker hum moves no measure, and is left alone
LEAST_SHARE, WHOLE_SHARE = 0.1, 0.9  # of the background's power, and of the recording's
FAINT_DB, LOUD_DB = -45.0, -20.0  # under full scale
LOWEST_RESONANCE_HZ = 230
TRACKING_S = 0.25  # standard deviation of the window that follows a line's phase


@dataclass(frozen=True)
class Hum:
    mains_hz: int
    lines: dict[float, float]  # the amplitude at each frequency


def find_hum(audio: np.ndarray) -> Hum | None:
    """The hum in a recording, if it is strong enough to matter.

    A voice may lie on a harmonic of the mains, so lines are sought where nobody speaks. With no
    such stretch, it takes a line at the mains frequency itself, or a sound that is nothing else.
    """
    if len(audio) < FEWEST_QUIET_FRAMES * FRAME:
        return None
    level = frame_levels(audio)
    cycles = uniform_filter1d(frame_powers(audio), 10)  # 0.1 s holds whole cycles of either mains
    smooth = 10 * np.log10(cycles.clip(1e-12))
    quiet = maximum_filter1d(smooth, 9) < noise_level(smooth) + QUIET_DB
    contrast = smooth.max() - noise_level(smooth)
    paused = quiet.sum() >= FEWEST_QUIET_FRAMES and (
        has_quiet_ends(smooth) or contrast > PLAIN_CONTRAST_DB
    )
    searched = quiet if paused else np.ones(len(level), bool)
    mains, hz, amplitudes, share = _lines(audio, searched)
    if not hz.size:
        return None
    at_mains = hz[0] < 1.5 * mains
    if paused:
        if share < LEAST_SHARE or (not at_mains and _soft_voice(audio, level, quiet)):
            return None
    elif share < WHOLE_SHARE or (level.max() > FAINT_DB and _vowel_like(hz, amplitudes, mains)):
        at_mains &= _decibels(amplitudes[:1]) > level.max() - HARMLESS_UNDER_PEAK_DB
        hum = at_mains & (amplitudes <= 2 * amplitudes[0])
        hz, amplitudes = hz[hum], amplitudes[hum]
    if _decibels(amplitudes) < level.max() - HARMLESS_UNDER_PEAK_DB:
        return None
    return Hum(mains, dict(zip(hz.tolist(), amplitudes.tolist(), strict=True)))


def without_hum(audio: np.ndarray, hum: Hum | None = None) -> np.ndarray:
    """The audio less each line, at no more than the hum's own amplitude, so that voice stays."""
    if (hum := hum or find_hum(audio)) is None:
        return audio
    time = np.arange(len(audio)) / SAMPLE_RATE
    weights = 1 / maximum_filter1d(frame_powers(audio) + 1e-12, 9)  # trust the quiet frames
    centres = (np.arange(len(weights)) + 0.5) / FRAME_RATE
    cleaned = audio.astype(np.float64) - audio.mean()
    for hz, amplitude in hum.lines.items():
        carrier = np.exp(2j * np.pi * hz * time)
        shifted = (2 * cleaned / carrier)[: len(weights) * FRAME].reshape(-1, FRAME).mean(axis=1)
        line, total = (
            gaussian_filter1d(values, TRACKING_S * FRAME_RATE, mode="constant")
            for values in (weights * shifted, weights)
        )
        line /= total
        line *= np.minimum(1, amplitude / (np.abs(line) + 1e-20))
        cleaned -= (np.interp(time, centres, line) * carrier).real
    return cleaned.astype(audio.dtype)


def _decibels(amplitudes: np.ndarray) -> float:
    return float(10 * np.log10(np.sum(amplitudes**2) / 2 + 1e-20))


def _vowel_like(hz: np.ndarray, amplitudes: np.ndarray, mains: int) -> bool:
    """Whether the strong lines have a pitch over the mains. Hum too may, by an octave."""
    under_voice = 2 * amplitudes[0] if hz[0] < 1.5 * mains else 0
    strong = amplitudes > max(amplitudes.max() / 8, under_voice)
    multiple = np.gcd.reduce(np.rint(hz[strong] / mains).astype(int))
    resonant = hz[np.argmax(amplitudes * np.sqrt(hz))] > LOWEST_RESONANCE_HZ
    return bool(multiple > 2 or (multiple == 2 and (resonant or _decibels(amplitudes) > LOUD_DB)))


def _soft_voice(audio: np.ndarray, level: np.ndarray, quiet: np.ndarray) -> bool:
    """Whether the quiet frames have the timbre of the loud ones."""
    timbre = shapes(audio, FRAME)
    soft, loud = (np.median(timbre[own], axis=0) for own in (quiet, level > level.max() - 6))
    return bool(likeness(soft, loud) > ALIKE)


def _lines(audio: np.ndarray, searched: np.ndarray) -> tuple[int, np.ndarray, np.ndarray, float]:
    """The mains, its prominent harmonics, their amplitudes, and their share of the power."""
    first = int(searched.argmax())
    mask = searched[first : first + SEARCHED_FRAMES]
    window = np.repeat(mask * uniform_filter1d(mask * 1.0, 9, mode="constant") ** 4, FRAME)
    part = audio[first * FRAME :][: len(window)].astype(np.float64)
    part -= np.average(part, weights=window)
    size = next_fast_len(max(4 * len(part), 8 * SAMPLE_RATE))
    spectrum = 2 * np.abs(rfft(part * window, size)) / window.sum()
    hz = rfftfreq(size, 1 / SAMPLE_RATE)
    series = np.add.outer(MAINS_HZ, DRIFT_HZ).reshape(-1, 1) * HARMONICS
    heights = np.interp(series, hz, spectrum)
    blocks = np.array_split(np.arange(len(hz)), SAMPLE_RATE // 2 // NEIGHBOURS_HZ)
    floor = np.array([(hz[block].mean(), np.median(spectrum[block])) for block in blocks])
    prominence = heights / (np.interp(series, *floor.T) + 1e-20)
    # Many lines and low ones count, since one strong line may be a harmonic of the voice.
    best = np.argmax(np.log1p((prominence / PROMINENCE) ** 2) @ HARMONICS**-0.5)
    found = prominence[best] > PROMINENCE
    same_mains = np.arange(len(series)) // len(DRIFT_HZ) == best // len(DRIFT_HZ)
    best = np.argmax(same_mains * (np.minimum(heights, 2 * heights[best]) ** 2 @ found))
    found &= heights[best] > heights[best].max() / 1000
    amplitudes = heights[best, found]
    share = np.sum(amplitudes**2) / 2 / (np.average(part**2, weights=window) + 1e-20)
    return MAINS_HZ[best // len(DRIFT_HZ)], series[best, found], amplitudes, float(share)
