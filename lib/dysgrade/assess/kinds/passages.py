"""Cut a passage into parts like the sentences that a model was trained on.

Taken whole, a passage is hardly ever recognised exactly, and the pauses between its sentences pass
for halting speech. That costs about a class.
"""

import re
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from math import isnan

import numpy as np

from dysgrade.assess.records import Take
from dysgrade.assess.words.written import written
from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.models.dysgrade.model_file import Training

FEWEST_WORDS = 3  # a model of single words has no sentences to match
MARGIN_S = 0.05
# A cut at a sentence's end is free. Any other costs, since it may hide a pause of the speaker's.
WITHIN_SENTENCE, AT_COMMA, PER_PAUSE_S, LONGEST_PAUSE_S = 3.0, -1.0, -3.0, 0.6
UNUSUAL_LENGTH = 4.0  # for the squared logarithm of a part's words over the usual number


@dataclass(frozen=True)
class Typed:
    """A word of the prompt with its punctuation, and when it was said."""

    text: str
    start: float
    end: float


def parts_of(take: Take, clip: Clip, trained_on: Training) -> list[Clip]:
    """The parts of a take whose prompt is longer than any in training, or else none.

    Words decide that, never seconds, so a slow sentence stays whole.
    """
    usual, most = trained_on.median_words, trained_on.most_words
    if usual < FEWEST_WORDS or not take.words or take.outcome.abandoned:
        return []
    if len(clip.text.split()) <= max(most, 2 * usual):
        return []
    words = _typed(take)
    if take.outcome.attempted is not None:  # it was read in part
        words = [word for word in words if not isnan(word.start)]
    if len(cuts := best_cuts(words, usual)) < 3:
        return []
    first, last = take.outcome.part or (0, len(clip.audio))
    times = np.array([(words[cut - 1].end + words[cut].start) / 2 for cut in cuts[1:-1]])
    starts = [first, *((times - MARGIN_S) * SAMPLE_RATE).clip(first).astype(int)]
    ends = [*((times + MARGIN_S) * SAMPLE_RATE).clip(0, last).astype(int), last]
    return [
        replace(clip.part(start, end), text=" ".join(word.text for word in words[a:b]))
        for start, end, (a, b) in zip(starts, ends, pairwise(cuts), strict=True)
    ]


def best_cuts(words: list[Typed], usual: float) -> list[int]:
    """The word at which each part starts, and then the number of words."""
    costs = [*(_cost_of_cut(*pair) for pair in pairwise(words)), 0.0]
    best, came_from = np.zeros(len(words) + 1), np.zeros(len(words) + 1, int)
    for end in range(1, len(words) + 1):
        totals = best[:end] + UNUSUAL_LENGTH * np.log((end - np.arange(end)) / usual) ** 2
        best[end], came_from[end] = totals.min() + costs[end - 1], totals.argmin()
    cuts = [len(words)]
    while cuts[0]:
        cuts.insert(0, int(came_from[cuts[0]]))
    return cuts


def _cost_of_cut(before: Typed, after: Typed) -> float:
    if isnan(pause := after.start - before.end):
        return np.inf
    if re.search(r"[.!?;:…]\W*$", before.text):
        return 0.0
    at_comma = bool(re.search(r"[,\u2013\u2014]\W*$", before.text))
    return WITHIN_SENTENCE + AT_COMMA * at_comma + PER_PAUSE_S * min(pause, LONGEST_PAUSE_S)


def _typed(take: Take) -> list[Typed]:
    """A mark that stands alone goes with the word before it."""
    found: list[Typed] = []
    placed = iter(take.words)
    for text in take.recording.text.split():
        if own := list(islice(placed, len(written(text)))):
            found.append(Typed(text, own[0].start, own[-1].end))
        elif found:
            found[-1] = replace(found[-1], text=f"{found[-1].text} {text}")
    return found
