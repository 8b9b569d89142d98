"""What is made of a recording once its attempt has been looked for, in any kind of speech."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.feature_set import FeatureSet, Reader

MOSTLY_ABANDONED = "most of the speaker's prompts were not finished"
MANY_TAKES = 15  # among so many finished, one more is seldom the worst and weighs little


@dataclass(frozen=True)
class Cut:
    """A sound that is no part of the attempt."""

    start: int  # samples
    end: int
    what: str

    def __str__(self) -> str:
        return f"{self.what} ({self.start / SAMPLE_RATE:.1f} to {self.end / SAMPLE_RATE:.1f} s)"


@dataclass(frozen=True)
class Outcome:
    """The default is a tidy take, which is measured as it is."""

    cuts: tuple[Cut, ...] = ()
    part: tuple[int, int] | None = None  # the samples that are to be measured afresh
    attempted: str | None = None  # the words tried, where some were not; "" if too few to tell
    abandoned: bool = False  # too few were tried for it to be graded
    reason: str = ""  # why the take is left out
    heard: str = ""  # what a recogniser made of a take that is left out


@dataclass(frozen=True)
class Selection:
    """A reader of chosen rows, among those of whole recordings and then those of their parts."""

    whole: Reader
    parts: Reader
    sources: Sequence[int]

    def __call__(self, feature_set: FeatureSet, columns: Sequence[str] | None = None) -> list[Row]:
        rows = [*self.whole(feature_set, columns), *self.parts(feature_set, columns)]
        return [rows[source] for source in self.sources]


def sources_of(trimmed: Sequence[bool]) -> np.ndarray:
    """For each recording, the row of a `Selection` that holds its attempt."""
    count = len(trimmed)
    return np.where(trimmed, count - 1 + np.cumsum(trimmed, dtype=int), np.arange(count))


def stand_ins(scores: np.ndarray, abandoned: np.ndarray) -> np.ndarray:
    """For each of a speaker's takes, the one that counts for it. `scores` rise with better speech.

    People give up on what they find hard, so to drop an abandoned take would flatter them, and a
    fragment's own score means little. The worst finished take stands in for it, unless its own
    score is lower still. With under half of the takes finished, none is graded.
    """
    takes, finished = np.arange(len(scores)), np.flatnonzero(~abandoned)
    if 2 * len(finished) < max(1, len(takes)):
        return takes[:0]
    worst = finished[scores[finished].argmin()]
    return np.where(abandoned & ~(scores < scores[worst]), worst, takes)


def graded_takes(scores: np.ndarray, abandoned: np.ndarray) -> np.ndarray:
    """Which of a speaker's takes to average for the grade: their `stand_ins`, or lower ones.

    Among few takes, the abandoned one may well have been the worst. So the worst finished take
    also stands in for the best, unless the fragment's own score costs more than that.
    """
    takes = stand_ins(scores, abandoned)
    finished = np.flatnonzero(~abandoned)[scores[~abandoned].argsort()]
    if len(takes) and len(finished) < MANY_TAKES:
        worst = finished[0]
        for fragment, best in zip(np.flatnonzero(abandoned), finished[::-1], strict=False):
            if not scores[fragment] + scores[best] < 2 * scores[worst]:
                takes[[fragment, best]] = worst
    return takes
