"""The error of the difference between two visits' means, from the scatter of their own takes."""

from collections import Counter
from collections.abc import Iterable
from math import sqrt

import numpy as np
import scipy

CONFIDENCE = 0.95
NORMAL_QUANTILE = 1.96  # for that confidence
FEWEST_PAIRS = 3  # two pairs always correlate perfectly
# Student's t is 12.7 for two pairs, which would make a second take worse than none. So where
# a floor stands behind the takes, it is taken at no fewer degrees of freedom than these.
FEWEST_DEGREES = 4

# A visit's values by prompt and by the number of the repeat, so that equal keys are a pair.
Sample = dict[tuple[str, int], float]


def sample_of(takes: Iterable[tuple[str, float]]) -> Sample:
    """Of prompts and their values. Undefined values are dropped."""
    sample, seen = {}, Counter[str]()
    for prompt, value in takes:
        if np.isfinite(value):
            sample[prompt, seen[prompt]] = value
            seen[prompt] += 1
    return sample


def own_error(before: Sample, after: Sample, floored: bool = True) -> float:
    """Half the 95 % interval of the difference of the means; 0 where the takes cannot tell.

    With every prompt shared this is the paired t interval, and with none the two-sample one. In
    between, the pairs' correlation lessens the error by their share.
    """
    a, b = (np.array(list(sample.values())) for sample in (before, after))
    if not (before and after) or max(len(a), len(b)) < 2:
        return 0.0
    # A lone take is taken to scatter as the other visit's do.
    sd_a, sd_b = ((x if len(x) > 1 else other).std(ddof=1) for x, other in ((a, b), (b, a)))
    pairs = np.array([(value, after[key]) for key, value in before.items() if key in after])
    all_paired = len(pairs) == len(a) == len(b)
    shared = len(pairs) if all_paired or len(pairs) >= FEWEST_PAIRS else 0
    r = np.corrcoef(pairs.T)[0, 1] if shared and np.ptp(pairs, axis=0).all() else 0.0
    variance = (
        sd_a**2 / len(a) + sd_b**2 / len(b) - 2 * r * sd_a * sd_b * shared / (len(a) * len(b))
    )
    degrees = (
        shared
        - 1
        + (single := len(a) + len(b) - 2 * shared) * ((single + shared - 1) / (len(a) + len(b)))
    )
    quantile = scipy.special.stdtrit(
        max(degrees, FEWEST_DEGREES if floored else 1), (1 + CONFIDENCE) / 2
    )
    return float(quantile * sqrt(max(variance, 0.0)))
