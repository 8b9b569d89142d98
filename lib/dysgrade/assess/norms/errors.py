"""How far a measure moves between two visits of a speaker who has not changed.

errors.csv is written by tests/benchmarks/repeatability.py. An error is in its measure's unit, or
is a difference of natural logarithms where the measure is `relative`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import hypot, isfinite, nan, sqrt
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.assess.norms.conditions import QUIET_SNR_DB, Conditions, described, differences
from dysgrade.assess.records import Take
from dysgrade.features.catalogue import WORD_LIST
from dysgrade.features.pooling import take_value
from dysgrade.features.voice.profile import BETWEEN_VOWELS

TABLE = Path(__file__).with_name("errors.csv")
Z = 1.96
SNRS_DB = (0.0, 10.0, 20.0, 30.0, QUIET_SNR_DB)
UNTESTED_NOISE = 3.0  # the shift at 0 dB is taken to be this many times that at 10


@dataclass(frozen=True)
class Error:
    """The deviation between takes, and the root mean square shift under each condition.

    A shift is NaN where the condition mostly leaves the measure empty.
    """

    words: float  # in one of those takes; NaN for vowels and trains
    take_sd: float
    room: float
    noise_30: float
    noise_20: float
    noise_10: float
    telephone: float
    clipping: float

    def in_noise(self, snr_db: float) -> float:
        """More noise is taken never to shift less."""
        shifts = [0, self.noise_30, self.noise_20, self.noise_10, UNTESTED_NOISE * self.noise_10]
        return float(np.interp(snr_db, SNRS_DB, np.fmax.accumulate(shifts)[::-1]))

    def survives(self, snr_db: float) -> bool:
        """Whether the measure was mostly given at the tested levels down to this one."""
        tested = {30: self.noise_30, 20: self.noise_20, 10: self.noise_10}
        return all(isfinite(shift) for level, shift in tested.items() if level >= snr_db)

    def shifts(self, before: Conditions, after: Conditions) -> dict[str, float]:
        """What each difference in the conditions may account for. An unknown one counts as none."""
        found = {
            "snr_db": self.in_noise(before.snr_db) - self.in_noise(after.snr_db),
            "narrow": self.telephone * (before.narrow - after.narrow),
            "clipped": self.clipping * (before.clipped - after.clipped),
        }
        return {name: abs(shift) for name, shift in found.items() if isfinite(shift)}


def error_of(key: str) -> Error | None:
    """Of a visit's measure, if it is known. All vowels share theirs, as do all trains."""
    return _errors().get(key if key.startswith(WORD_LIST) else key.rpartition(".")[2])


def floor_of(
    key: str, before: Sequence[Take], after: Sequence[Take], scatter_share: float = 1.0
) -> float:
    """The least change that these two visits could show, or NaN where that is not known.

    It allows for the takes' scatter, for another room, and for the conditions that differ. The
    scatter is that of different prompts, so visits that share theirs may count a part of it.
    """
    scatter, shifts = _sources(key, before, after, scatter_share)
    return Z * hypot(scatter, *(shift for shift, _ in shifts))


def intolerable(key: str, before: Sequence[Take], after: Sequence[Take]) -> str:
    """The conditions that differ enough to outweigh all the measure's other error, or "".

    Where that error is unknown, as in noise that mostly empties it, any plain difference does.
    """
    scatter, shifts = _sources(key, before, after)
    visits, error = (_counted(key, before), _counted(key, after)), error_of(key)
    if error is None or not all(visits):
        return ""
    if not (isfinite(scatter) and all(error.survives(Conditions.of(own).snr_db) for own in visits)):
        return "; ".join(differences(*visits))
    return "; ".join(words for shift, words in shifts if shift > scatter)


def _sources(
    key: str, before: Sequence[Take], after: Sequence[Take], scatter_share: float = 1.0
) -> tuple[float, list[tuple[float, str]]]:
    """The standard error of a change under like conditions, and each condition's shift."""
    visits = _counted(key, before), _counted(key, after)
    if (error := error_of(key)) is None or not all(visits):
        return nan, []
    shares = sum(1 / _repeats(key, error, takes) for takes in visits)
    first, second = map(Conditions.of, visits)
    words = described(first, second)
    shifts = [(shift, words[name]) for name, shift in error.shifts(first, second).items()]
    return hypot(scatter_share * error.take_sd * sqrt(shares), error.room), shifts


def _counted(key: str, takes: Sequence[Take]) -> list[Take]:
    if key in BETWEEN_VOWELS:
        return [take for take in takes if take.recording.task in BETWEEN_VOWELS[key].tasks]
    return [t for t in takes if isfinite(take_value(key, t.recording.task, t.measures))]


def _repeats(key: str, error: Error, takes: Sequence[Take]) -> float:
    """How many of the table's takes these are worth. A passage is worth its words in sentences."""
    if key in BETWEEN_VOWELS:
        return len(takes) / len(BETWEEN_VOWELS[key].tasks)
    if isfinite(error.words):
        return sum(take.measures["words"] for take in takes) / error.words
    return len(takes)


@cache
def _errors() -> dict[str, Error]:
    table = pd.read_csv(TABLE, index_col="measure").drop(columns="takes")
    return {str(key): Error(**row.to_dict()) for key, row in table.iterrows()}
