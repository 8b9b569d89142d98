"""The measures that a person reads: their names, units and possible values.

Word lists and connected speech are never averaged together. A plain key holds connected speech,
and `word_list.<key>` holds single words. docs/measures.md gives every method.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from math import inf, isfinite, nan

import numpy as np
import pandas as pd

from dysgrade.features.voice import profile
from dysgrade.studies.settings import TASKS, VOWELS

SUBSYSTEMS = BREATH, VOICE, ARTICULATION, RATE = ("Breath", "Voice", "Articulation", "Rate")
HIGHER, NEITHER, LOWER = 1, 0, -1
WORD_LIST = "word_list"


@dataclass(frozen=True)
class Shown:
    name: str
    unit: str
    group: str  # the task that it comes from
    subsystem: str
    better: int  # which way is healthier
    main: bool = False  # belongs on a patient's first page
    relative: bool = False  # its error grows with it, so visits are compared as ratios
    secondary: bool = False  # another says it in a clinic's terms; models' ranges still name it
    lowest: float = 0.0  # possible values, at which a range is cut
    highest: float = inf


def _connected(name: str, unit: str, subsystem: str, better: int, **flags: bool) -> Shown:
    highest = 100 if unit == "%" else inf
    return Shown(
        name, unit, "Connected speech", subsystem, better, **flags, lowest=0, highest=highest
    )


def _secondary(name: str, unit: str, subsystem: str, better: int) -> Shown:
    shown = _connected(name, unit, subsystem, better, relative=unit != "%", secondary=True)
    return replace(shown, group="Prompts")


CONNECTED = {
    "words_right": _connected(
        "Words the recogniser got right", "%", ARTICULATION, HIGHER, main=True
    ),
    "prompt_fit": _connected(
        "Recogniser's fit to the prompt", "%", ARTICULATION, HIGHER, main=True
    ),
    "words_per_minute": _connected(
        "Speaking rate", "words/min", RATE, HIGHER, main=True, relative=True
    ),
    "syllables_per_second": _connected(
        "Syllable rate", "syllables/s", RATE, HIGHER, main=True, relative=True
    ),
    "syllables_without_pauses": _connected(
        "Syllable rate without pauses", "syllables/s", RATE, HIGHER, relative=True
    ),
    "pause_time": _connected("Time in pauses", "%", RATE, LOWER, main=True),
    "pauses_per_minute": _connected("Pauses", "per minute", RATE, LOWER),
    "pitch_variation": _connected(
        "Pitch variation in speech", "semitones", VOICE, NEITHER, main=True, relative=True
    ),
}
# What also makes sense for single words.
OF_WORDS = ("words_right", "prompt_fit", "syllables_per_second")
WORD_LISTS = {
    f"{WORD_LIST}.{key}": replace(
        CONNECTED[key], name=f"{CONNECTED[key].name}, single words", group="Word list"
    )
    for key in OF_WORDS
}
# Each is the plain mean of a visit's connected takes or, where it has none, of its single words.
MEANS_OF_TAKES = {
    "sounds_right": _secondary("Prompts without one wrong word", "%", ARTICULATION, HIGHER),
    "cer": replace(_secondary("Letter errors", "%", ARTICULATION, LOWER), highest=inf),
    "posterior": _secondary("Certainty of the prompt's letters", "%", ARTICULATION, HIGHER),
    "speaking_rate": _secondary("Letter rate", "letters/s", RATE, HIGHER),
    "articulation_rate": _secondary("Letter rate without pauses", "letters/s", RATE, HIGHER),
    "pause_share": _secondary("Time in pauses, mean of the takes", "%", RATE, LOWER),
}
PROMPTED = CONNECTED | MEANS_OF_TAKES  # of one take
# A take's further columns, by which `pooling` joins a visit's takes.
BASIS = ("connected", "words", "speech_s", profile.HELD)
OF_A_TAKE = (*PROMPTED, *profile.MEASURES, *BASIS)

_MAIN_OF_TASKS = (
    "phonation_time", "cpps_wide", "hnr", "jitter", "formant_distance", "syllable_rate",
)  # fmt: skip
_SUBSYSTEM_OF = {
    "phonation_time": BREATH,
    **dict.fromkeys(("f1", "f2", "f1_sd", "f2_sd", "closure_depth"), ARTICULATION),
    **dict.fromkeys(("formant_distance", "envelope_distance", "centralisation"), ARTICULATION),
    **dict.fromkeys(("syllable_rate", "syllable_irregularity", "syllable_jitter", "pauses"), RATE),
}
_HIGHER_IS_BETTER = (
    "phonation_time", "cpps", "cpps_wide", "hnr", "syllable_rate", "closure_depth",
    "formant_distance", "envelope_distance",
)  # fmt: skip
_NO_BETTER_WAY = ("f0", "f1", "f2")


def _of_task(key: str, measure: profile.Measure) -> Shown:
    task, _, own = key.partition(".")
    skewed = measure.log_floor is not None and own not in ("voice_breaks", "pauses")  # often 0
    return Shown(
        measure.name,
        measure.unit,
        f"/{task}/" if task in TASKS else "Between vowels",
        _SUBSYSTEM_OF.get(own, VOICE),
        HIGHER if own in _HIGHER_IS_BETTER else NEITHER if own in _NO_BETTER_WAY else LOWER,
        main=own in _MAIN_OF_TASKS,
        relative=skewed or own in ("phonation_time", "syllable_rate"),
        lowest=-inf if own == "hnr" else 0.0,
        highest=100 if measure.unit == "%" else inf,
    )


_OF_TASKS = {f"{t}.{k}": m for t in TASKS for k, m in profile.MEASURES.items() if t in m.tasks}
# Every measure of a visit, in the order of display.
SHOWN = (
    CONNECTED
    | WORD_LISTS
    | MEANS_OF_TAKES
    | {key: _of_task(key, m) for key, m in (_OF_TASKS | profile.BETWEEN_VOWELS).items()}
)


def own_keys(visit: Mapping[str, float]) -> list[str]:
    """The measures that a visit has, without plain keys that only repeat its word list's."""
    keys = [key for key in SHOWN if isfinite(visit.get(key, nan))]
    repeated = [key for key in OF_WORDS if visit.get(key) == visit.get(f"{WORD_LIST}.{key}")]
    words_alone = set(keys).intersection(CONNECTED) <= set(repeated)
    return [key for key in keys if not (words_alone and key in repeated)]


def main_keys(keys: Collection[str]) -> list[str]:
    """Those for the first page, by subsystem. The first vowel to have a measure stands for all."""
    chosen: dict[str, str] = {}
    for key in (key for key, shown in SHOWN.items() if shown.main and key in keys):
        task, _, own = key.partition(".")
        chosen.setdefault(own if task in VOWELS else key, key)
    return sorted(chosen.values(), key=lambda key: SUBSYSTEMS.index(SHOWN[key].subsystem))


def in_units(speakers: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """The table as a person reads it.

    A profile's values, which are logged and floored, give way to their recordings' means. A visit
    of single words alone repeats their values under the plain keys.
    """
    shown = {}
    for key in _OF_TASKS.keys() & set(speakers.columns):
        task, _, measure = key.partition(".")
        if _OF_TASKS[key].log_floor:
            own = recordings[recordings.task == task]
            shown[key] = speakers.speaker.map(own.groupby("speaker")[measure].mean())
    words_alone = speakers.filter(list(CONNECTED)).isna().all(axis=1)
    for key in OF_WORDS:
        if (listed := f"{WORD_LIST}.{key}") in speakers:
            shown[key] = speakers[listed].where(words_alone, speakers.get(key, nan))
    return speakers.assign(**shown)


def band_in_units(key: str, band: tuple[float, float, float]) -> list[float]:
    """A range's low end, middle and high end. The score's, which is no measure, is kept."""
    if not (shown := SHOWN.get(key)):
        return list(band)
    values = list(band)
    if key in _OF_TASKS and (floor := _OF_TASKS[key].log_floor):
        values = [profile.in_units(key, value) for value in band]
        if round(values[0] / floor, 6) <= 1:  # the floor stands for everything under it
            values[0] = 0.0
    return np.clip(values, shown.lowest, shown.highest).tolist()
