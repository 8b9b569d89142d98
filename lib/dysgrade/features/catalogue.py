"""The measures that a person reads: their names, units and possible values."""

from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd

from dysgrade.features.voice import profile
from dysgrade.studies.settings import TASKS


@dataclass(frozen=True)
class Shown:
    name: str
    unit: str
    group: str
    lowest: float = 0.0  # possible values, at which a range is cut
    highest: float = inf


RECOGNITION = {
    "sounds_right": Shown("Prompts heard right", "%", "Recognition", highest=100),
    "cer": Shown("Letter errors", "%", "Recognition"),
    "posterior": Shown("Certainty of the prompt's letters", "%", "Recognition", highest=100),
    "prompt_fit": Shown("Fit to the prompt", "%", "Recognition", highest=100),
}
TIMING = {
    "speaking_rate": Shown("Speaking rate", "letters/s", "Timing"),
    "articulation_rate": Shown("Rate without pauses", "letters/s", "Timing"),
    "pause_share": Shown("Time in pauses", "%", "Timing", highest=100),
}
PROMPTED = RECOGNITION | TIMING
_GROUPS = {task: f"/{task}/" for task in TASKS} | {"vowels": "Between vowels"}
_SIGNED = ("hnr",)
# Every measure, in the order of display.
SHOWN = PROMPTED | {
    key: Shown(
        measure.name,
        measure.unit,
        _GROUPS[key.partition(".")[0]],
        -inf if key.endswith(_SIGNED) else 0.0,
        100 if measure.unit == "%" else inf,
    )
    for key, measure in (
        {f"{t}.{k}": m for t in TASKS for k, m in profile.MEASURES.items() if t in m.tasks}
        | profile.BETWEEN_VOWELS
    ).items()
}


def in_units(speakers: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """Replace a profile's values, which are logged and floored, by their recordings' means."""
    means = {}
    for key in SHOWN.keys() & set(speakers.columns):
        task, _, measure = key.partition(".")
        if task in TASKS:
            own = recordings[recordings.task == task]
            means[key] = speakers.speaker.map(own.groupby("speaker")[measure].mean())
    return speakers.assign(**means)


def band_in_units(key: str, band: tuple[float, float, float]) -> list[float]:
    """A range's low end, middle and high end. The score's, which is no measure, is kept."""
    if not (shown := SHOWN.get(key)):
        return list(band)
    values = list(band)
    if key not in PROMPTED and (floor := profile.describe(key).log_floor):
        values = [profile.in_units(key, value) for value in band]
        if round(values[0] / floor, 6) <= 1:  # the floor stands for everything under it
            values[0] = 0.0
    return np.clip(values, shown.lowest, shown.highest).tolist()
