"""Which of a take's pieces is the attempt, where the prompt is a single syllable."""

from dysgrade.features.prompted.attempts.signs import (
    FULLY_HEARD,
    SENTENCE_LETTERS,
    WORD_RESEMBLES,
    is_remark,
    is_slurred_repeat,
)
from dysgrade.features.prompted.attempts.take import Take

SHORTEST_SYLLABLE = 0.25  # of the longest piece
PLAIN_WORD = 0.97  # the recogniser's certainty


def last_syllable(take: Take, run: range) -> range | None:
    """The run to measure, or None. A syllable has no pause, so each piece is an utterance."""
    said = [range(piece, piece + 1) for piece in take.spoken(run)]
    least = SHORTEST_SYLLABLE * max(map(take.seconds, said))
    said = [piece for piece in said if take.seconds(piece) >= least or take.letters(piece) > 1]
    stop = run.stop
    if len(said) > 1 and _is_aside(take, said[-2], said[-1]):
        stop = said.pop().start
    if len(said) == 1:
        return range(stop)
    *_, earlier, last = said
    resembles = take.share(last) >= WORD_RESEMBLES or is_remark(take, earlier)
    if resembles or is_slurred_repeat(take, earlier, last):
        return range(max(range(earlier.stop, last.stop), key=take.pause_before), stop)
    return None


def _is_aside(take: Take, word: range, later: range) -> bool:
    """A slurred word is at times heard as another, so this asks more than a remark does."""
    plain = take.letters(later) >= SENTENCE_LETTERS or (
        take.seconds(later) <= take.seconds(word) and take.clarity(later) >= PLAIN_WORD
    )
    return plain and is_remark(take, later) and take.share(word) >= FULLY_HEARD
