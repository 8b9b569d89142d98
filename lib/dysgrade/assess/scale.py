"""The scale on which a model's score is shown."""

from dataclasses import dataclass
from math import inf

from dysgrade.models.dysgrade.model_file import Model
from dysgrade.models.dysgrade.ranges import usual_scale


@dataclass(frozen=True)
class Scale:
    low: float = -inf  # infinite where the model's file does not tell
    high: float = inf
    classes: tuple[str, ...] = ()  # from the lowest score up
    limits: tuple[float, ...] = ()  # the scores that part them

    def shown(self, score: float) -> float:
        """A linear score can pass the ends of its scale, and is shown at the end."""
        return min(max(score, self.low), self.high)


def scale_of(model: Model) -> Scale:
    """Without listeners' scores, the score counts the classes from 0."""
    classes, slope = model.labels.classes, model.grader.slope
    means = [ranges["score"].mean for ranges in model.class_ranges if "score" in ranges]
    implied = (
        usual_scale([*means, *model.labels.limits]) if model.has_scores else (0, len(classes) - 1)
    )
    low, high = model.scale or implied or (-inf, inf)
    if not slope:  # every score has the same class
        return Scale(low, high)
    limits = sorted(cut / slope for cut in model.grader.cuts)
    return Scale(low, high, classes if slope > 0 else classes[::-1], tuple(limits))
