"""The clinical measures by name, and one speaker's values as a model takes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dysgrade.audio.clip import Row
from dysgrade.studies.settings import SYLLABLE_TRAINS, TASKS, VOWELS


@dataclass(frozen=True)
class Measure:
    name: str  # for display
    unit: str
    tasks: tuple[str, ...] = VOWELS
    log_floor: float | None = None  # a skewed measure enters a profile as log(max(value, floor))
    modelled: bool = True  # or else it is only shown


MEASURES = {
    "phonation_time": Measure("Longest phonation", "s", modelled=False),
    "f0": Measure("Median F0", "Hz", log_floor=40),
    "f0_sd": Measure("F0 variation", "semitones", log_floor=0.02),
    "intensity_sd": Measure("Loudness variation", "dB", log_floor=0.1),
    "jitter": Measure("Jitter (local)", "%", log_floor=0.05),
    "jitter_ppq5": Measure("Jitter (PPQ5)", "%", log_floor=0.05),
    "shimmer": Measure("Shimmer (local)", "%", log_floor=0.2),
    "shimmer_apq11": Measure("Shimmer (APQ11)", "%", log_floor=0.2),
    "hnr": Measure("Harmonics-to-noise ratio", "dB"),
    "cpps_wide": Measure("Cepstral peak prominence (CPPS)", "dB", modelled=False),
    "cpps": Measure("CPPS under 3.7 kHz, which reads 2 to 3 dB higher", "dB"),
    "f0_tremor": Measure("F0 tremor, 3-8 Hz", "%", log_floor=0.05),
    "f0_flutter": Measure("F0 flutter, 9-14 Hz", "%", log_floor=0.05),
    "amplitude_tremor": Measure("Amplitude tremor, 3-8 Hz", "%", log_floor=0.2),
    "amplitude_flutter": Measure("Amplitude flutter, 9-14 Hz", "%", log_floor=0.2),
    "voice_breaks": Measure("Time without voice", "%", log_floor=1),
    "f1": Measure("First formant", "Hz", log_floor=100),
    "f2": Measure("Second formant", "Hz", log_floor=100),
    "f1_sd": Measure("First formant variation", "%", log_floor=0.2),
    "f2_sd": Measure("Second formant variation", "%", log_floor=0.2),
    "syllable_rate": Measure("Syllable rate", "per second", SYLLABLE_TRAINS),
    "syllable_irregularity": Measure("Syllable interval variation", "%", SYLLABLE_TRAINS, 1),
    "syllable_jitter": Measure("Change between syllable intervals", "%", SYLLABLE_TRAINS, 1),
    "syllable_level_sd": Measure("Syllable loudness variation", "dB", SYLLABLE_TRAINS, 0.2),
    "closure_depth": Measure("Dip between syllables", "dB", SYLLABLE_TRAINS),
    "pauses": Measure("Time in pauses", "%", SYLLABLE_TRAINS, 1),
}
# These compare a speaker's vowels, so they are in a profile and in no recording's row.
BETWEEN_VOWELS = {
    "vowels.formant_distance": Measure("Formant distance, /a/ to /i/", "Bark", ("a", "i")),
    "vowels.envelope_distance": Measure("Spectral distance, /a/ to /i/", "dB", ("a", "i")),
    "vowels.centralisation": Measure("Formant centralisation ratio", "", ("a", "i", "u")),
}
# Cosine coefficients of a vowel's spectral envelope, scaled so that distance is RMS decibels.
ENVELOPE = tuple(f"envelope_{order}" for order in range(1, 17))
HELD = "held_s"  # the longest phonation as far as the recording holds it
ROW_KEYS = (*MEASURES, *ENVELOPE, HELD)


def speaker_profile(rows: Sequence[Row], tasks: Sequence[str]) -> dict[str, float]:
    """Values keyed like "a.jitter", and those of BETWEEN_VOWELS, from one speaker's `voice` rows.

    Repeats of a task are averaged, but for the longest phonation. An absent task has no keys, and
    an undefined value is NaN.
    """
    pairs = list(zip(rows, tasks, strict=True))
    means = {
        task: mean_row([row for row, its_task in pairs if its_task == task])
        for task in TASKS
        if task in tasks
    }
    profile = {
        f"{task}.{key}": _for_model(mean[key], measure)
        for task, mean in means.items()
        for key, measure in MEASURES.items()
        if task in measure.tasks
    }
    for vowel in means.keys() & VOWELS:
        own = [row for row, task in pairs if task == vowel]
        profile[f"{vowel}.phonation_time"] = longest_phonation(own)
    return profile | _between_vowels(means)


def longest_phonation(rows: Sequence[Row]) -> float:
    """The longest of some attempts or takes. It is unknown if a longer one was cut off."""
    whole, held = (
        np.fmax.reduce([row.get(key, np.nan) for row in rows]) for key in ("phonation_time", HELD)
    )
    return np.nan if held > whole else float(whole)


def describe(key: str) -> Measure:
    """The measure behind a key of a profile."""
    return BETWEEN_VOWELS.get(key) or MEASURES[key.partition(".")[2]]


def in_units(key: str, value: float) -> float:
    """A value of a profile, back in its measure's unit. Values under a floor stay at it."""
    return value if describe(key).log_floor is None else float(np.exp(value))


def mean_row(rows: Sequence[Row]) -> dict[str, float]:
    """The mean of each of ROW_KEYS over the rows that define it."""
    values = np.array([[row.get(key, np.nan) for key in ROW_KEYS] for row in rows], dtype=float)
    means = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
    return dict(zip(ROW_KEYS, means.tolist(), strict=True))


def _for_model(value: float, measure: Measure) -> float:
    floor = measure.log_floor
    return value if floor is None else float(np.log(np.maximum(value, floor)))


def _between_vowels(means: dict[str, dict[str, float]]) -> dict[str, float]:
    if not {"a", "i"} <= means.keys():
        return {}
    a, i = means["a"], means["i"]
    values: dict[str, float | np.floating] = {
        "vowels.formant_distance": np.linalg.norm(
            [_bark(a[f]) - _bark(i[f]) for f in ("f1", "f2")]
        ),
        "vowels.envelope_distance": np.linalg.norm([a[key] - i[key] for key in ENVELOPE]),
    }
    if u := means.get("u"):
        rising = u["f2"] + a["f2"] + i["f1"] + u["f1"]  # as the vowels move to the centre
        values["vowels.centralisation"] = rising / (i["f2"] + a["f1"])
    return {key: float(value) for key, value in values.items()}


def _bark(hz: float) -> float:
    return 26.81 * hz / (1960 + hz) - 0.53
