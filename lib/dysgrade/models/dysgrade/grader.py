"""A fitted `dysgrade` model: plain numbers that turn a speaker's features into a grade."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dysgrade.models.solvers.scaling import Scaler

COVERAGE = 0.9
NORMAL_QUANTILE = 1.645  # for that coverage


@dataclass(frozen=True)
class Grades:
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    probabilities: np.ndarray
    decision: np.ndarray  # the median class


@dataclass(frozen=True)
class Grader:
    candidate: str
    columns: list[str]  # "block:group.name"
    mean: list[float]
    scale: list[float]
    weights: list[float]
    intercept: float
    clip: float | None
    # The chance of a class above k is the logistic function of slope * score - cuts[k].
    slope: float
    cuts: list[float]
    half_width: float  # of the interval, for a speaker with the usual recordings
    usual_recordings: float
    recording_spread: float  # of one recording's score about its speaker's
    group_spreads: dict[str, float]  # of each group's part in the score, such as a task's

    def standardised(self, features: pd.DataFrame) -> np.ndarray:
        x = features.reindex(columns=self.columns).to_numpy(float)
        return Scaler(np.array(self.mean), np.array(self.scale))(x)

    def contributions(self, features: pd.DataFrame) -> np.ndarray:
        z = self.standardised(features)
        return (z.clip(-self.clip, self.clip) if self.clip else z) * self.weights

    def score(self, features: pd.DataFrame) -> np.ndarray:
        return self.intercept + self.contributions(features).sum(axis=1)

    def predict(self, features: pd.DataFrame, recordings: np.ndarray) -> Grades:
        """Grade rows that each average some `recordings`. Fewer of them, or gaps, widen it."""
        score = self.score(features)
        variance = self.recording_spread**2 * (1 / recordings - 1 / self.usual_recordings).clip(0)
        variance = variance + self._spread_of_gaps(features) ** 2
        half_width = np.sqrt(self.half_width**2 + NORMAL_QUANTILE**2 * variance)
        probabilities = class_probabilities(
            score, self.slope, np.array(self.cuts), half_width / self.half_width
        )
        return Grades(
            score, score - half_width, score + half_width, probabilities, self.decide(score)
        )

    def decide(self, score: np.ndarray) -> np.ndarray:
        return (self.slope * score[..., None] >= np.array(self.cuts)).sum(axis=-1)

    def _spread_of_gaps(self, features: pd.DataFrame) -> np.ndarray:
        gaps = features.reindex(columns=self.columns).isna().to_numpy()
        size = pd.Series(np.abs(self.weights), groups_of(self.columns))
        share = size / size.groupby(level=0).transform("sum")
        return gaps @ (share * share.index.map(self.group_spreads)).to_numpy(float)


def groups_of(columns: list[str]) -> list[str]:
    return [column.partition(":")[2].partition(".")[0] for column in columns]


def class_probabilities(
    score: np.ndarray, slope: float, cuts: np.ndarray, widening: np.ndarray | float = 1.0
) -> np.ndarray:
    above = scipy.special.expit((slope * score[:, None] - cuts) / np.reshape(widening, (-1, 1)))
    return -np.diff(above, axis=1, prepend=1, append=0)
