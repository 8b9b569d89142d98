"""A group's range of each measure, in a form that gives away no one in the group."""

from collections.abc import Collection

import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from dysgrade.studies.section import Section

FEWEST_SPEAKERS = 3  # a mean and a deviation of two values are those two values
DEVIATIONS = 2
USUAL_TOPS = (1.0, 10.0, 100.0)  # of scales that start at 0


class Spread(Section):
    speakers: PositiveInt
    mean: float
    sd: NonNegativeFloat

    def band(self) -> tuple[float, float, float]:
        return self.mean - DEVIATIONS * self.sd, self.mean, self.mean + DEVIATIONS * self.sd


Ranges = dict[str, Spread]


def usual_scale(scores: Collection[float]) -> tuple[float, float] | None:
    """The first of the usual scales that holds all of these scores."""
    fitting = (top for top in USUAL_TOPS if len(scores) and 0 <= min(scores) <= max(scores) <= top)
    return next(((0.0, top) for top in fitting), None)


def ranges_of(speakers: pd.DataFrame) -> Ranges:
    """Of each column that enough speakers have a value in."""
    return {
        str(name): Spread(speakers=values.count(), mean=values.mean(), sd=values.std())
        for name, values in speakers.items()
        if values.count() >= FEWEST_SPEAKERS
    }
