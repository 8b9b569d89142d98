"""From held-out scores to class probabilities and an interval."""

import numpy as np
import scipy

from dysgrade.models.dysgrade.grader import COVERAGE, class_probabilities

SLOPE_PRIOR = 5.0  # logits per standard deviation of the true score
PRIOR_SPEAKERS = 1.0  # spread over the classes, which keeps an absent class's cuts finite
SMALLEST_ERROR = 1e-6


def link_at_limits(residuals: np.ndarray, limits: tuple[float, ...]) -> tuple[float, np.ndarray]:
    """Logistic errors of the residuals' size, cut at the study's class limits."""
    slope = np.pi / np.sqrt(3) / max(float(np.sqrt(np.mean(residuals**2))), SMALLEST_ERROR)
    return slope, slope * np.array(limits)


def fit_link(
    score: np.ndarray, truth: np.ndarray, k: int, spread: float
) -> tuple[float, np.ndarray]:
    """A proportional-odds model of the class given the score: its slope and its cuts."""
    centre, spread = score.mean(), max(spread, SMALLEST_ERROR)
    x = np.append((score - centre) / spread, np.zeros(k))
    y = np.append(truth, np.arange(k))
    weight = np.append(np.ones(len(score)), np.full(k, PRIOR_SPEAKERS / k))

    def cuts_of(parameters: np.ndarray) -> np.ndarray:
        return np.cumsum(np.append(parameters[1], np.exp(parameters[2:])))  # always in order

    def loss(parameters: np.ndarray) -> float:
        p = class_probabilities(x, parameters[0], cuts_of(parameters))[np.arange(len(y)), y]
        return 0.5 * (parameters[0] / SLOPE_PRIOR) ** 2 - weight @ np.log(p + 1e-12)

    fitted = scipy.optimize.minimize(loss, np.zeros(k), method="BFGS", jac="3-point").x
    slope = float(fitted[0] / spread)
    return slope, cuts_of(fitted) + slope * centre


def conformal_half_width(residuals: np.ndarray, person_of: np.ndarray) -> float:
    """Each person weighs 1. With under nine no rank is high enough, and the largest must serve."""
    visits, order = np.bincount(person_of), np.abs(residuals).argsort()
    people = np.count_nonzero(visits)
    rank = min(np.ceil((people + 1) * COVERAGE), people)
    reached = np.cumsum(1 / visits[person_of][order]) >= rank - 1e-9
    return max(float(abs(residuals[order][reached.argmax()])), SMALLEST_ERROR)
