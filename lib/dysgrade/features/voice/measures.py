"""The clinical measures of a sustained vowel or a syllable train. profile.py names them."""

from math import nan

import numpy as np
import parselmouth
from parselmouth.praat import call

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.voice.phonation import find_phonation
from dysgrade.features.voice.profile import ROW_KEYS
from dysgrade.features.voice.resonance import BAND_HZ, envelope, formants, robust_sd
from dysgrade.features.voice.syllables import syllable_measures
from dysgrade.features.voice.tremor import tremor
from dysgrade.studies.settings import SYLLABLE_TRAINS, VOWELS

EDGE_S, EDGE_SHARE = 0.25, 0.1  # the smaller is left out at the onset and at the offset
STEADY_S = 4.0  # at most this much of the middle is measured, so that length matters little
SHORTEST_S = 0.2
CPPS_S, CPPS_STEP_S = 2.0, 0.005
F0_SEARCH_HZ = (55.0, 700.0)
OCTAVE_COST = 0.04  # at Praat's 0.01, a rough voice with alternating cycles reads an octave low
F0_RATIO = 1.6  # the second search stays this close to the median, which is less than an octave
PITCH_STEP_S = 0.01
FEWEST_VOICED_FRAMES = 10
# Praat's standard limits for perturbation, as the largest ratio between neighbouring cycles.
PERIOD_RATIO, AMPLITUDE_RATIO = 1.3, 1.6


def voice(clip: Clip) -> Row:
    """Every key of ROW_KEYS. Those that the task or the sound does not define are NaN."""
    row = dict.fromkeys(ROW_KEYS, nan)
    if clip.task in VOWELS:
        row |= _vowel_measures(steady_part(clip.audio), clip.task)
    elif clip.task in SYLLABLE_TRAINS:
        row |= syllable_measures(clip.audio)
    return {key: float(value) for key, value in row.items()}


def steady_part(audio: np.ndarray) -> np.ndarray:
    """The middle of a vowel, without its onset and offset."""
    start, end = find_phonation(audio)
    edge = round(min(EDGE_S * SAMPLE_RATE, EDGE_SHARE * (end - start)))
    return _middle(audio[start + edge : end - edge], STEADY_S)


def _middle(audio: np.ndarray, seconds: float) -> np.ndarray:
    spare = max(0, len(audio) - round(seconds * SAMPLE_RATE)) // 2
    return audio[spare : len(audio) - spare]


def _as_sound(audio: np.ndarray) -> parselmouth.Sound:
    return parselmouth.Sound(audio.astype(np.float64) - audio.mean(), SAMPLE_RATE)


def _vowel_measures(audio: np.ndarray, vowel: str) -> dict[str, float]:
    if len(audio) < SHORTEST_S * SAMPLE_RATE or not np.ptp(audio):
        return {}
    sound = _as_sound(audio)
    measures = {"cpps": _cpps(audio), "voice_breaks": 100.0, **envelope(audio)}
    pitch = _track_pitch(sound)
    if pitch is None:
        return measures
    frames = pitch.selected_array
    voiced = frames["frequency"] > 0
    f0 = frames["frequency"][voiced]
    periodic = np.clip(frames["strength"][voiced], 1e-6, 1 - 1e-6)
    median_f0, voiced_times = float(np.median(f0)), pitch.xs()[voiced]
    intensity = sound.to_intensity(median_f0 / F0_RATIO, PITCH_STEP_S)
    return measures | {
        "f0": median_f0,
        "f0_sd": robust_sd(12 * np.log2(f0)),
        "intensity_sd": robust_sd(np.interp(voiced_times, intensity.xs(), intensity.values[0])),
        "hnr": np.mean(10 * np.log10(periodic / (1 - periodic))),  # as in Praat's voice report
        "voice_breaks": 100 * (1 - voiced.mean()),
        **_cycle_measures(sound, pitch, median_f0),
        **formants(sound, vowel, voiced_times, median_f0),
    }


def _track_pitch(sound: parselmouth.Sound) -> parselmouth.Pitch | None:
    """Search widely for the median F0, then around it, where the track cannot jump an octave."""
    lowest, highest = F0_SEARCH_HZ
    wide = sound.to_pitch_ac(PITCH_STEP_S, lowest, pitch_ceiling=highest, octave_cost=OCTAVE_COST)
    if wide.count_voiced_frames() < FEWEST_VOICED_FRAMES:
        return None
    median = call(wide, "Get quantile", 0, 0, 0.5, "Hertz")
    pitch = sound.to_pitch_cc(PITCH_STEP_S, median / F0_RATIO, pitch_ceiling=median * F0_RATIO)
    return pitch if pitch.count_voiced_frames() >= FEWEST_VOICED_FRAMES else None


def _cycle_measures(
    sound: parselmouth.Sound, pitch: parselmouth.Pitch, f0: float
) -> dict[str, float]:
    pulses = call([sound, pitch], "To PointProcess (cc)")
    if call(pulses, "Get number of points") < 3:
        return {}
    periods = (1 / (f0 * F0_RATIO), F0_RATIO / f0)
    limits = (0, 0, *periods, PERIOD_RATIO)
    return {
        "jitter": 100 * call(pulses, "Get jitter (local)", *limits),
        "jitter_ppq5": 100 * call(pulses, "Get jitter (ppq5)", *limits),
        "shimmer": 100 * call([sound, pulses], "Get shimmer (local)", *limits, AMPLITUDE_RATIO),
        "shimmer_apq11": 100
        * call([sound, pulses], "Get shimmer (apq11)", *limits, AMPLITUDE_RATIO),
        **tremor(sound.values[0], call(pulses, "To Matrix").values[0], periods),
    }


def _cpps(audio: np.ndarray) -> float:
    sound = _as_sound(_middle(audio, CPPS_S))
    cepstrogram = call(sound, "To PowerCepstrogram", 60, CPPS_STEP_S, BAND_HZ, 50)
    smoothing = (0.01, 0.001)  # seconds of time and of quefrency
    peak = (60, 500, 0.05, "Parabolic")
    trend = (0.001, 0, "Straight", "Robust")
    return call(cepstrogram, "Get CPPS", False, *smoothing, *peak, *trend)
