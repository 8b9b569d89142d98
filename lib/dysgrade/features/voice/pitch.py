"""A vowel's pitch track, from a creak to a falsetto."""

from dataclasses import dataclass

import numpy as np
import parselmouth
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from dysgrade.audio.clip import SAMPLE_RATE

USUAL_F0_HZ = (55.0, 700.0)
LOWEST_F0_HZ, HIGHEST_F0_HZ = 28.0, 1500.0
OCTAVE_COST = 0.04  # at Praat's 0.01, a rough voice with alternating cycles reads an octave low
F0_RATIO = 1.6  # the second search stays this close to the median, which is less than an octave
PITCH_STEP_S = 0.01
FEWEST_VOICED_FRAMES = 10
# A pitch outside the usual range must be this much more periodic, or at most this much less.
LOW_ADVANTAGE, HIGH_HANDICAP = 0.1, 0.02
CLEAR_LOW, CLEAR_HIGH = 0.6, 0.7  # and this periodic; a whisper's sharp formant is less
RINGING_DB, RINGING_S = 12.0, 0.04  # a swing in level that no run of true cycles repeats so fast
HISS_HZ, HISS_STRENGTH = 280.0, 0.75
SHORTEST_LOW_S = 0.4


@dataclass(frozen=True)
class Creak:
    """There is voice, in pulses too uneven to have a pitch."""


def track_pitch(sound: parselmouth.Sound) -> parselmouth.Pitch | Creak | None:
    """The track, or None without voice. It stays near the median F0, so it jumps no octave."""
    median, strength = _search(sound, *USUAL_F0_HZ)
    high, high_strength = _search(sound, USUAL_F0_HZ[1] / F0_RATIO, HIGHEST_F0_HZ)
    if high > USUAL_F0_HZ[1] and high_strength > max(strength - HIGH_HANDICAP, CLEAR_HIGH):
        median, strength = high, high_strength
    ringing = median > 0 and _rings(sound.values[0], median)
    if sound.duration > SHORTEST_LOW_S:
        low, low_strength = _search(sound, LOWEST_F0_HZ, USUAL_F0_HZ[0] * F0_RATIO)
        better = low < USUAL_F0_HZ[0] and low_strength > max(strength + LOW_ADVANTAGE, CLEAR_LOW)
        if low and (better or ringing):
            median, ringing = low, False
    if ringing:
        return Creak()
    if not median or _hisses(sound, median, strength):
        return None
    pitch = sound.to_pitch_cc(PITCH_STEP_S, median / F0_RATIO, pitch_ceiling=median * F0_RATIO)
    return pitch if pitch.count_voiced_frames() >= FEWEST_VOICED_FRAMES else None


def _search(sound: parselmouth.Sound, lowest: float, highest: float) -> tuple[float, float]:
    """The median F0 in this range and the mean periodicity of all frames; zeros without voice."""
    frames = sound.to_pitch_ac(
        PITCH_STEP_S, lowest, pitch_ceiling=highest, octave_cost=OCTAVE_COST
    ).selected_array
    voiced = frames["frequency"] > 0
    if voiced.sum() < FEWEST_VOICED_FRAMES:
        return 0.0, 0.0
    return float(np.median(frames["frequency"][voiced])), float(
        np.mean(frames["strength"] * voiced)
    )


def _hisses(sound: parselmouth.Sound, f0: float, strength: float) -> bool:
    """Whether this is noise in a sharp formant, which has lost its phase three cycles later."""
    suspect = f0 > HISS_HZ and strength < HISS_STRENGTH
    return suspect and not _search(sound, USUAL_F0_HZ[0], f0 / 2.5)[0]


def _rings(audio: np.ndarray, f0: float) -> bool:
    """Whether these cycles are a formant that dies away between much slower pulses."""
    power = uniform_filter1d(audio**2, round(2 * SAMPLE_RATE / f0)).clip(1e-20)
    window = round(RINGING_S * SAMPLE_RATE)
    swing = maximum_filter1d(power, window) / minimum_filter1d(power, window)
    return bool(10 * np.log10(np.median(swing)) > RINGING_DB)
