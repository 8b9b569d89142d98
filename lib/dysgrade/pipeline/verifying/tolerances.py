"""How far rounding may move each kind of model. docs/archive.md gives the measurements."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Tolerance:
    """A row's change is that of a probability, or of its score as a share of the scores' range."""

    mean: float  # change of the rows that took no step
    step: float  # a larger change is a step, as is another decision
    rows: float  # the share that may take a step, rounded up
    folds: float = 0.1  # the share that may choose otherwise, rounded up

    def widened(self, tipped: float) -> Self:
        """For a run in which this share of the speakers had a take measured otherwise.

        That is another input, which reaches every fit that holds its speaker.
        """
        return type(self)(
            self.mean + 0.75 * tipped,
            self.step + 3 * tipped,
            self.rows + 3 * tipped,
            self.folds + 5 * tipped,
        )


TOLERANCES = {
    "linear": Tolerance(mean=0.003, step=0.05, rows=0.02),
    "trees": Tolerance(mean=0.03, step=0.3, rows=0.08),
    "network": Tolerance(mean=0.03, step=0.3, rows=0.15),  # a fold may keep another round
}
MOST_TIPPED_SPEAKERS = 0.1  # rounded up; more is another way of measuring
TIPPED_SCORE = 1e-3  # change in a speaker's mean recogniser score, as a share of the scores' size
QUIET = 1e-4  # a larger mean change shows that something tipped, if only in a degraded copy
