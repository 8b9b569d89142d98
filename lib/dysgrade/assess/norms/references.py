"""Ranges that need no model and no controls: published cut-offs, and Minsk's healthy speakers.

minsk_ranges.csv is a copy of results/minsk/ranges.csv, which stage 8 writes.
"""

from dataclasses import dataclass
from math import inf, nan
from pathlib import Path

import pandas as pd

from dysgrade.corpora.dataset import group_of
from dysgrade.features.catalogue import SHOWN, band_in_units
from dysgrade.models.dysgrade.ranges import ranges_of
from dysgrade.models.method import Data

MINSK = Path(__file__).with_name("minsk_ranges.csv")
MINSK_SOURCE = "Minsk 2020 (Vashkevich and Rushkevich, 2021)"
# One range cannot serve both sexes, and trimmed clips do not show how long a vowel can be held.
NO_NORM = ("f0", "f1", "f2", "phonation_time")
COLUMNS = ("group", "measure", "unit", "speakers", "low", "middle", "high")


@dataclass(frozen=True)
class Norm:
    low: float
    high: float  # infinite for a cut-off
    source: str
    meaning: str  # a sentence on what lying outside it says
    speakers: int = 0  # that it was built from; 0 for a published value
    middle: float = nan


CPPS = Norm(
    14.45,
    inf,
    "Murton, Hillman and Mehta, 2020",
    "Under 14.45 dB suggests a voice disorder, but half of Minsk's healthy speakers read lower.",
)
RATE = Norm(
    120,
    inf,
    "Ball, Beukelman and Pattee, 2002",
    "In ALS, intelligibility falls sharply at 100 to 120 words a minute; this is no normal range.",
)


def norms_for(language: str) -> dict[str, Norm]:
    """A range for each measure that has one, in its unit. A published value goes first."""
    healthy = pd.read_csv(MINSK).query("group == 'healthy'").to_dict("records")
    meaning = "Mean ± 2 SD of healthy Russian speakers, recorded with other equipment."
    norms = {
        row["measure"]: Norm(
            row["low"], row["high"], MINSK_SOURCE, meaning, row["speakers"], row["middle"]
        )
        for row in healthy
        if row["measure"].partition(".")[2] not in NO_NORM
    }
    return norms | {"a.cpps_wide": CPPS} | ({"words_per_minute": RATE} if language == "en" else {})


def ranges_table(data: Data) -> pd.DataFrame:
    """A run's ranges.csv: each class's range of each shown measure, and the controls'."""
    measures = data.speech.speaker_measures(data.dataset.recordings, data.read)
    groups = group_of(data.dataset.speakers)[measures.index]
    rows = [
        (group, key, SHOWN[key].unit, spread.speakers, *band_in_units(key, spread.band()))
        for group in (*data.dataset.classes, "control")
        for key, spread in ranges_of(measures[groups == group]).items()
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))
