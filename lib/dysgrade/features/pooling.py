"""Which takes count in a visit's measure, and how much."""

from collections.abc import Mapping, Sequence
from math import isfinite, nan

import numpy as np

from dysgrade.features.catalogue import CONNECTED, MEANS_OF_TAKES, WORD_LIST, WORD_LISTS
from dysgrade.studies.settings import TASKS

Measures = Mapping[str, float]  # of one take, by the keys of OF_A_TAKE


def take_value(key: str, task: str, take: Measures) -> float:
    """What one take gives to a visit's measure, or NaN where it does not count in it."""
    group, _, own = key.rpartition(".")
    if group in TASKS:
        counts = group == task
    else:
        counts = key in MEANS_OF_TAKES or take.get("connected") == (group != WORD_LIST)
    return take.get(own, nan) if counts else nan


def take_weight(key: str, take: Measures) -> float:
    """Shares of words weigh by the words, and rates by the time, so a visit is one long take."""
    if key not in CONNECTED and key not in WORD_LISTS:
        return 1.0
    if key.endswith(("words_right", "prompt_fit")):
        return take["words"]
    if key == "syllables_without_pauses" or key in WORD_LISTS:
        return take["speech_s"] * (1 - take["pause_share"] / 100)
    return take["speech_s"]


def pooled(key: str, takes: Sequence[Measures]) -> float:
    """A measure of prompted speech over one visit's takes."""
    if key in MEANS_OF_TAKES:
        takes = [take for take in takes if take["connected"]] or takes
    given = [(take_value(key, "", take), take_weight(key, take)) for take in takes]
    if not (counted := [pair for pair in given if isfinite(pair[0])]):
        return nan
    values, weights = zip(*counted, strict=True)
    return float(np.average(values, weights=weights))
