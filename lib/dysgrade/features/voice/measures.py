"""The clinical measures of a sustained vowel or a syllable train. profile.py names them."""

from dataclasses import dataclass, field

import numpy as np
import parselmouth
from parselmouth.praat import call

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.conditions.bandwidth import bandwidth
from dysgrade.audio.hum import without_hum
from dysgrade.audio.levels import frame_powers
from dysgrade.features.voice.attempts.finding import take_of
from dysgrade.features.voice.contents import Doubt, TakeContents, doubts_as_text
from dysgrade.features.voice.contours import as_sound, contours_of
from dysgrade.features.voice.duration import longest_stretch
from dysgrade.features.voice.pitch import F0_RATIO, PITCH_STEP_S, USUAL_F0_HZ, Creak, track_pitch
from dysgrade.features.voice.profile import HELD, longest_phonation, mean_row
from dysgrade.features.voice.resonance import BAND_HZ, envelope, formant_tracks, jumps, robust_sd
from dysgrade.features.voice.syllables import syllable_measures
from dysgrade.features.voice.tremor import tremor
from dysgrade.studies.settings import SYLLABLE_TRAINS, VOWELS

EDGE_S, EDGE_SHARE = 0.25, 0.1  # the smaller is left out at the onset and at the offset
STEADY_S = 4.0  # at most this much of the middle is measured, so that length matters little
SHORTEST_S = 0.2
CPPS_S = 2.0
# Praat's standard limits for perturbation, as the largest ratio between neighbouring cycles.
PERIOD_RATIO, AMPLITUDE_RATIO = 1.3, 1.6
PERTURBATION = ("jitter", "jitter_ppq5", "shimmer", "shimmer_apq11", "hnr")
FORMANTS = ("f1", "f1_sd", "f2", "f2_sd")
LOWEST_BIT_RATE = 40_000  # bits a second
CLEAN_SNR_DB = 30.0
NOISE_MARGIN_DB = 4.5  # an HNR this near the SNR owes a third of its noise to the background


@dataclass(frozen=True)
class Cepstrum:
    step_s: float
    band_hz: float
    pitch_hz: tuple[float, float]  # where the peak is looked for


NARROW = Cepstrum(0.005, BAND_HZ, (60, 500))
CLINICAL = Cepstrum(0.002, 5000, (60, 330))  # as in Murton, Hillman and Mehta, 2020


@dataclass
class _Measured:
    values: dict[str, float] = field(default_factory=dict)
    doubts: dict[str, Doubt] = field(default_factory=dict)

    def withhold(self, keys: tuple[str, ...], doubt: Doubt) -> None:
        for key in keys:
            self.values.pop(key, None)
            self.doubts.setdefault(key, doubt)


def voice(clip: Clip) -> Row:
    """Every key of ROW_KEYS, as the mean over the attempts, and the `doubts` that left any empty.

    Durations are the longest attempt's. What the task or the sound does not define is NaN.
    `doubts_of` reads the doubts.
    """
    attempts: list[_Measured] = []
    if clip.task in VOWELS + SYLLABLE_TRAINS:
        take = take_of(clip)
        audio = without_hum(clip.audio) if take.hum_hz else clip.audio
        attempts = _vowels(audio, clip, take) if clip.task in VOWELS else _trains(audio, take)
    values = [attempt.values for attempt in attempts] or [{}]
    row = mean_row(values) | {"phonation_time": longest_phonation(values)}
    row[HELD] = float(np.fmax.reduce([each.get(HELD, np.nan) for each in values]))
    doubts = {key: why for each in attempts for key, why in each.doubts.items()}
    return row | {"doubts": doubts_as_text({k: v for k, v in doubts.items() if np.isnan(row[k])})}


def _vowels(audio: np.ndarray, clip: Clip, take: TakeContents) -> list[_Measured]:
    """A whisper, or a loud noise that passed for one, is no phonation and has no duration."""
    attempts = {
        span: _vowel(steady_part(audio[slice(*span)]), clip, take) for span in take.attempts
    }
    if voiced := [span for span, x in attempts.items() if "f0" in x.values or "f0" in x.doubts]:
        contours = contours_of(audio)
        for span in voiced:
            seconds, whole = longest_stretch(contours, span)
            attempts[span].values |= {HELD: seconds, "phonation_time": seconds}
            if not whole:
                attempts[span].withhold(("phonation_time",), Doubt.CUT_OFF)
    return list(attempts.values())


def _trains(audio: np.ndarray, take: TakeContents) -> list[_Measured]:
    trains = (audio[slice(*take.with_margins(span, len(audio)))] for span in take.attempts)
    return [_Measured(syllable_measures(train)) for train in trains]


def steady_part(attempt: np.ndarray) -> np.ndarray:
    """The middle of a vowel, without its onset and offset."""
    edge = round(min(EDGE_S * SAMPLE_RATE, EDGE_SHARE * len(attempt)))
    return _middle(attempt[edge : len(attempt) - edge], STEADY_S)


def _middle(audio: np.ndarray, seconds: float) -> np.ndarray:
    spare = max(0, len(audio) - round(seconds * SAMPLE_RATE)) // 2
    return audio[spare : len(audio) - spare]


def _vowel(audio: np.ndarray, clip: Clip, take: TakeContents) -> _Measured:
    if len(audio) < SHORTEST_S * SAMPLE_RATE or not np.ptp(audio):
        return _Measured()
    sound = as_sound(audio)
    found = _Measured({"cpps": _cpps(audio, NARROW), "voice_breaks": 100.0, **envelope(audio)})
    pitch = track_pitch(sound)
    if isinstance(pitch, Creak):
        found.withhold(("f0", "voice_breaks", "cpps", "cpps_wide", *PERTURBATION), Doubt.PULSES)
    elif pitch is not None:
        _add_voiced(found, sound, pitch, clip.task)
        if clip.bit_rate is not None and clip.bit_rate < LOWEST_BIT_RATE:
            found.withhold(PERTURBATION, Doubt.BIT_RATE)
        elif _background_sets(found.values["hnr"], audio, take.background_db):
            found.withhold(PERTURBATION, Doubt.BACKGROUND)
    _add_clinical_cpps(found, audio, clip)
    return found


def _add_clinical_cpps(found: _Measured, audio: np.ndarray, clip: Clip) -> None:
    (lowest, highest), f0 = CLINICAL.pitch_hz, found.values.get("f0", np.nan)
    if bandwidth(clip.audio) < CLINICAL.band_hz:
        found.withhold(("cpps_wide",), Doubt.BAND)
    elif f0 < lowest or f0 > highest:
        found.withhold(("cpps_wide",), Doubt.PITCH)
    elif "cpps_wide" not in found.doubts:
        found.values["cpps_wide"] = _cpps(audio, CLINICAL)


def _add_voiced(
    found: _Measured, sound: parselmouth.Sound, pitch: parselmouth.Pitch, vowel: str
) -> None:
    frames = pitch.selected_array
    voiced = frames["frequency"] > 0
    f0 = frames["frequency"][voiced]
    periodic = np.clip(frames["strength"][voiced], 1e-6, 1 - 1e-6)
    median_f0, voiced_times = float(np.median(f0)), pitch.xs()[voiced]
    intensity = sound.to_intensity(median_f0 / F0_RATIO, PITCH_STEP_S)
    found.values |= {
        "f0": median_f0,
        "f0_sd": robust_sd(12 * np.log2(f0)),
        "intensity_sd": robust_sd(np.interp(voiced_times, intensity.xs(), intensity.values[0])),
        "hnr": np.mean(10 * np.log10(periodic / (1 - periodic))),  # as in Praat's voice report
        "voice_breaks": 100 * (1 - voiced.mean()),
        **_cycle_measures(sound, pitch, median_f0),
    }
    for name, track in formant_tracks(sound, vowel, voiced_times, median_f0).items():
        found.values[name] = float(np.median(track))
        found.values[f"{name}_sd"] = 100 * robust_sd(np.log(track))
        if jumps(track):
            found.withhold((name, f"{name}_sd"), Doubt.JUMPS)
    if median_f0 < USUAL_F0_HZ[0]:  # the cepstral peak lies beyond the search
        found.withhold(("cpps",), Doubt.PITCH)
    if median_f0 > USUAL_F0_HZ[1]:  # and here the poles are harmonics
        found.withhold(("cpps", *FORMANTS), Doubt.PITCH)


def _background_sets(hnr: float, audio: np.ndarray, background_db: float) -> bool:
    """An HNR far over the SNR shows that the noise was not there during the vowel."""
    snr = 10 * np.log10(np.median(frame_powers(audio)) + 1e-12) - background_db
    return bool(snr < CLEAN_SNR_DB and -NOISE_MARGIN_DB < hnr - snr < 2 * NOISE_MARGIN_DB)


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


def _cpps(audio: np.ndarray, settings: Cepstrum) -> float:
    sound = as_sound(_middle(audio, CPPS_S))
    cepstrogram = call(sound, "To PowerCepstrogram", 60, settings.step_s, settings.band_hz, 50)
    smoothing = (0.01, 0.001)  # seconds of time and of quefrency
    peak = (*settings.pitch_hz, 0.05, "Parabolic")
    trend = (0.001, 0, "Straight", "Robust")
    return call(cepstrogram, "Get CPPS", False, *smoothing, *peak, *trend)
