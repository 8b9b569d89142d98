"""What comparing two visits gives."""

from dataclasses import dataclass
from math import nan

UP, DOWN, WITHIN_ERROR, NOT_COMPARABLE = "up", "down", "within error", "not comparable"
SCORE = "score"  # the model's, among the keys of the measures


@dataclass(frozen=True)
class Change:
    measure: str
    earlier: int  # positions among the speaker's visits
    later: int
    before: float
    after: float
    low: float = nan  # an `after` between these two is within error
    high: float = nan
    reason: str = ""  # why the two values cannot be compared

    @property
    def detectable(self) -> float:
        """The smallest change that would count, in the direction that the value went."""
        return self.high - self.before if self.after > self.before else self.before - self.low

    @property
    def verdict(self) -> str:
        if self.reason:
            return NOT_COMPARABLE
        return UP if self.after > self.high else DOWN if self.after < self.low else WITHIN_ERROR
