"""Which of a take's pieces are the attempt.

That the prompt can do without a piece is never enough to cut it, for that is also true of the
speaker's worst words. The rest must hold the prompt's edge, the piece be clear speech or in
another voice, and it takes more than one of those signs.
"""

import re

import numpy as np

from dysgrade.features.prompted.attempts.matching import unaccented
from dysgrade.features.prompted.attempts.one_syllable import last_syllable
from dysgrade.features.prompted.attempts.signs import (
    FULLY_HEARD,
    MUMBLED,
    OWN_VOICE,
    PERHAPS_AGAIN,
    PERHAPS_ANOTHER,
    SENTENCE_LETTERS,
    SURELY_ANOTHER,
    WELL_HEARD,
    fit,
    is_brisk,
    is_clear,
    is_remark,
    is_slurred_repeat,
    quotes_prompt,
)
from dysgrade.features.prompted.attempts.take import Take
from dysgrade.features.prompted.pieces import FRAME_S

SAID_AGAIN = 0.5  # of the prompt's letters
SAME_SOUNDS = 0.36  # between the encoder's states, warped
SPARE_WORTH = 2.0  # letters, which a cue can match by chance
SHORTEST_REPEAT = 0.4  # of the first attempt's length
LONGEST_ASIDE_S = 1.2
# What each sign of other speech adds to the distance between the voices, and the sum that cuts.
EDGE_WEIGHT, SHARE_WEIGHT, CLARITY_WEIGHT, LOSS_WEIGHT, ENOUGH = 0.5, 0.3, 0.2, 0.15, 1.68


def attempt_in(take: Take) -> range | None:
    """The run of pieces to measure, or None where a later one may or may not be the attempt."""
    run = range(len(take.cuts) - 1)
    if len(run) == 1 or len(take.spoken(run)) < 2:
        return run
    if len(re.findall("[AEIOUY]+", unaccented(take.prompt))) == 1:
        return last_syllable(take, run)
    return _last_attempt(take, run)


def _last_attempt(take: Take, run: range) -> range | None:
    while (again := _said_again(take, run)) is not None:
        run = range(again, run.stop)
    until, since = take.worths(run)
    stop = run.start + _edge(take, run, until, closing=True)
    if stop < run.stop:
        first, later = range(run.start, stop), range(stop, run.stop)
        if _may_repeat(take, first, later):
            return _last_attempt(take, later) if _repeats(take, first, later) else None
        if _belongs(take, later, first):
            stop = run.stop
        else:
            since = take.worths(first)[1]
    start = run.start + _edge(take, range(run.start, stop), since, closing=False)
    if start > run.start and _belongs(take, range(run.start, start), range(start, stop)):
        start = run.start
    return range(start, stop)


def _said_again(take: Take, run: range) -> int | None:
    """The piece from which the prompt is heard once more."""
    if len(run) < 2:
        return None
    until, since = take.worths(run)
    twice = (np.maximum.accumulate(until) + np.maximum.accumulate(since[::-1])[::-1])[1:-1]
    gain = (twice.max() - until.max()) / len(take.target)
    if gain < PERHAPS_AGAIN:
        return None
    # Unheard pieces between the two may belong to either.
    ties = np.flatnonzero(twice >= twice.max() - SPARE_WORTH) + 1
    cut = min(ties, key=lambda i: take.warped(run[:i], run[i:]) - _change(take, run[:i], run[i:]))
    # In loud noise every letter is somewhat likely, so any two halves hold the prompt.
    heard_twice = gain >= SAID_AGAIN and take.clarity(run[:cut]) >= MUMBLED
    if heard_twice or take.warped(run[:cut], run[cut:]) <= SAME_SOUNDS:
        return run[cut]
    return None


def _change(take: Take, first: range, later: range) -> float:
    return max(0.0, take.unlike(first, later) - PERHAPS_ANOTHER)


def _edge(take: Take, run: range, worths: np.ndarray, closing: bool) -> int:
    """The cut, counted within the run, at which other speech is shown to begin or to end."""
    best, found = ENOUGH, len(run) if closing else 0
    for cut in range(1, len(run)):
        kept, rest = (run[:cut], run[cut:]) if closing else (run[cut:], run[:cut])
        loss = (worths[cut:] if closing else worths[: cut + 1]).max() - worths[cut]
        if loss <= SPARE_WORTH and take.spoken(rest) and take.spoken(kept):
            evidence = _evidence(take, kept, rest, closing) - LOSS_WEIGHT * loss
            if evidence >= best:
                best, found = evidence, cut
    return found


def _evidence(take: Take, kept: range, rest: range, closing: bool) -> float:
    """That `rest` is no part of the attempt in `kept`."""
    share, edge = take.share(kept), take.edge(kept, closing)
    if share < WELL_HEARD and take.clarity(rest) < MUMBLED:
        return 0.0  # a voice that fails changes too
    # A whole attempt with as much speech again after it is not the end of the matter.
    apart = is_clear(take, rest) or (
        closing and min(share, edge) >= FULLY_HEARD and take.seconds(rest) >= take.seconds(kept)
    )
    signs = EDGE_WEIGHT * edge + SHARE_WEIGHT * share + CLARITY_WEIGHT * apart
    return max(take.unlike(kept, rest, ENOUGH - signs), OWN_VOICE) + signs


def _may_repeat(take: Take, first: range, later: range) -> bool:
    if _restarts(take, later):
        return True
    if quotes_prompt(take, later) and take.letters(later) >= SENTENCE_LETTERS:
        return take.unlike(first, later) >= PERHAPS_ANOTHER
    # A cue before the first attempt does not make a repeat look short.
    opening = first[int(take.worths(first)[1][:-1].argmax()) :]
    least = min(SHORTEST_REPEAT * take.seconds(opening), LONGEST_ASIDE_S)
    return FRAME_S * len(take.sounding(later)) >= least and not is_remark(take, later)


def _repeats(take: Take, first: range, later: range) -> bool:
    if _restarts(take, later):
        return True
    if len(take.target) < SENTENCE_LETTERS:
        return is_slurred_repeat(take, first, later)
    # Brisk speech has letters enough to fit by chance.
    least = SAID_AGAIN if is_brisk(take, later) else PERHAPS_AGAIN
    return fit(take, later) >= least and take.unlike(first, later) >= SURELY_ANOTHER


def _restarts(take: Take, later: range) -> bool:
    return take.edge(later, closing=False) >= FULLY_HEARD


def _belongs(take: Take, rest: range, kept: range) -> bool:
    """A stumble, or words out of order, is the speaker's own reading."""
    return quotes_prompt(take, rest) and take.unlike(kept, rest) < PERHAPS_ANOTHER
