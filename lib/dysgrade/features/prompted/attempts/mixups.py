"""A speaker's takes that are of something other than their own prompts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from dysgrade.features.prompted.attempts.matching import letters_of, unaccented
from dysgrade.features.prompted.attempts.records import (
    NO_SPEECH,
    OTHER_PROMPT,
    OTHER_SPEECH,
    Attempt,
)

# Likeness of a transcript and a prompt, from 0 to 1. Unrelated sentences have about 0.35.
FITS, CLEARLY_BETTER, UNRELATED = 0.6, 0.25, 0.5
FEWEST_LETTERS_BETTER = 4.5  # "go" is heard for "no" too often for one short word to show anything
# Each misheard take may fit any prompt by chance. Past this many such pairs, more is needed.
USUAL_PAIRS, LETTERS_PER_LOG_PAIR = 400, 0.5
OVER_CHANCE = 1.4  # real words fit other words a little better than they fit backward ones
SLURRED_WORD = 2.5  # times its own letters may be heard in it, as several clear words
QUOTED = 75  # % alike, where the shorter of the two lies within the other
FEWEST_ROWS = 5
SHIFTS = (1, -1, 2, -2, 3, -3)
# A row counts for a shift above this toll. The sum that a stretch needs grows as chance's does.
SHIFT_TOLL, MOST_FROM_ONE_ROW = 0.25, 1.2
SHIFT_EVIDENCE, SHIFT_EVIDENCE_PER_LOG_ROW = 0.2, 0.8


def check_prompts(attempts: Mapping[str, Attempt]) -> dict[str, Attempt]:
    """One speaker's attempts, with a reason on each that is shown to be of something else.

    They are keyed by recording, in the manifest's order. Poor fit alone shows nothing.
    """
    names, takes = list(attempts), list(attempts.values())
    if not takes:
        return {}
    heard = [_letters(take.heard) for take in takes]
    prompts, column = np.unique([_letters(take.prompt) for take in takes], return_inverse=True)
    alike = cdist(heard, prompts.tolist(), scorer=Indel.normalized_similarity)
    rows = np.arange(len(takes))
    tried = [
        Indel.normalized_similarity(said, _letters(take.attempted)) if said else 0.0
        for said, take in zip(heard, takes, strict=True)
    ]
    own, letters = np.maximum(alike[rows, column], tried), np.array(list(map(len, heard)))

    best = alike.argmax(axis=1)
    lead = alike[rows, best] - own
    better = _fit_better(alike, own)
    chances = max(1, (own < FITS).sum() * len(prompts) / USUAL_PAIRS)
    needed = FEWEST_LETTERS_BETTER + LETTERS_PER_LOG_PAIR * np.log(chances)
    clear = better & (lead * letters >= needed)
    # A poor speaker's words collapse onto a few prompts. Shuffled rows each find their own.
    # Prompts that are spelled backwards show how many of them chance would find.
    backwards = cdist(heard, [text[::-1] for text in prompts], scorer=Indel.normalized_similarity)
    by_chance = len(set(backwards.argmax(axis=1)[_fit_better(backwards, own)]))
    shuffled = len(set(best[better])) > max(2, len(prompts) / 2, OVER_CHANCE * by_chance)
    other = np.where(clear | (shuffled & (own < FITS)), best, -1)
    for shift in SHIFTS:
        neighbour = np.roll(column, -shift)
        stretch = _shifted(alike[rows, neighbour] - alike[rows, column], letters, own)
        other[stretch & (neighbour != column)] = neighbour[stretch & (neighbour != column)]

    checked = dict(attempts)
    for row, (name, take) in enumerate(attempts.items()):
        if take.reason == NO_SPEECH:
            continue
        if other[row] >= 0 and other[row] != column[row]:
            fits = tuple(names[i] for i in np.flatnonzero(column == other[row]))
            checked[name] = replace(take, reason=OTHER_PROMPT, fits=fits)
        elif take.fluent and own[row] < UNRELATED and not (_quotes(take) or _one_word(take)):
            checked[name] = replace(take, reason=OTHER_SPEECH)
    return checked


def _fit_better(alike: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The rows that some prompt fits, and clearly better than their own."""
    best = alike.max(axis=1)
    return (best >= FITS) & (best - own >= CLEARLY_BETTER)


def _shifted(lead: np.ndarray, letters: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The rows in the stretch that a neighbour's prompt fits better, if that is beyond chance.

    The stretch runs on through rows that show nothing, until one fits its own prompt.
    """
    evidence = np.minimum(lead * np.sqrt(letters), MOST_FROM_ONE_ROW) - SHIFT_TOLL
    sums = np.append(0, evidence.cumsum())
    gains = sums - np.minimum.accumulate(sums)
    rows = np.arange(len(lead))
    if gains.max() < SHIFT_EVIDENCE + SHIFT_EVIDENCE_PER_LOG_ROW * np.log(
        max(len(lead), FEWEST_ROWS)
    ):
        return np.zeros(len(lead), dtype=bool)
    stop = int(gains.argmax())
    start = int(sums[:stop].argmin())
    right = rows[(own >= FITS) & (lead <= -CLEARLY_BETTER)]
    first, last = (
        max(right[right < start], default=-1),
        min(right[right >= stop], default=len(rows)),
    )
    return (rows > first) & (rows < last)


def _quotes(take: Attempt) -> bool:
    return fuzz.partial_ratio(take.heard, take.prompt) >= QUOTED


def _one_word(take: Attempt) -> bool:
    """Whether all that was heard may be the prompt's single word."""
    heard, prompt = len(_letters(take.heard)), len(_letters(take.prompt))
    return " " not in take.prompt and heard <= SLURRED_WORD * prompt


def _letters(text: str) -> str:
    return letters_of(unaccented(text))
