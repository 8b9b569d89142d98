"""The words that were attempted."""

import numpy as np

from dysgrade.features.prompted.attempts.matching import growing, letters_of
from dysgrade.features.prompted.attempts.pieces import FRAME_S
from dysgrade.features.prompted.attempts.take import Take

FASTEST_LETTERS_PER_S, SILENT_LETTERS = 26.0, 3
LETTER_COST = 0.4  # a word is tried if more of it is heard than chance gives
# Of the tried words' letters, by the end from which they are counted. A late start is the rarer.
WELL_HEARD = {1: 0.65, -1: 0.9}
LEAST_CLARITY = 0.65
SENTENCE_WORDS = 3
FEWEST_MISSING = 4  # letters
LEAST_TIME = 0.5  # of what the missing words would take at the speaker's pace
SLOWEST_LETTER_FRAMES = 10  # a pace slower than this is unheard words, and no pace at all
# Speech heard at a usual density, that stops this far short of the prompt and not on its last word.
DENSE_LETTERS_PER_S, DENSE_CLARITY, STOPS_SHORT, ENDING_HEARD = 5.5, 0.7, 0.75, 0.5


def too_short(prompt: str, seconds: float) -> bool:
    """Whether nobody could say the prompt in so much sound."""
    return len(letters_of(prompt)) - SILENT_LETTERS > FASTEST_LETTERS_PER_S * seconds


def attempted_words(take: Take, run: range) -> str:
    """The prompt, without the words at either end for which the take leaves no time.

    A word that took time was attempted, however little of it was heard.
    """
    if len(take.prompt.split()) >= SENTENCE_WORDS and not (
        take.detected.any() or take.letters(run)
    ):
        return ""  # a groan or a cough, for all that is known
    # Praat is asked about soft sound only where that could change the answer.
    found = _attempted(take, run, take.talking(voiced=False))
    return found if found == take.prompt else _attempted(take, run, take.talking(True))


def _attempted(take: Take, run: range, talking: np.ndarray) -> str:
    frames, words = take.frames(run), take.prompt.split()
    credit, sound, heard = take.credit[frames], talking[frames], take.letters(run)
    # Stopped early, or recorded from part-way.
    for way in WELL_HEARD if take.clarity(run) >= LEAST_CLARITY else ():
        lengths = np.cumsum([len(letters_of(word)) for word in words[::way]])
        last, share, frame = _reach(credit[::way], take.target[::way], lengths)
        tried, missing = lengths[last], lengths[-1] - lengths[last]
        pace = min(sound[::way][:frame].sum() / tried, SLOWEST_LETTER_FRAMES)
        if (
            missing >= FEWEST_MISSING
            and share >= WELL_HEARD[way]
            and heard <= tried + missing / 2
            and sound[::way][frame:].sum() < LEAST_TIME * missing * pace
        ):
            return " ".join(words[::way][: last + 1][::way])
    seconds = FRAME_S * sound.sum()
    if (
        DENSE_LETTERS_PER_S * seconds <= heard <= STOPS_SHORT * len(take.target)
        and len(take.target) - heard >= FEWEST_MISSING
        and len(words) >= SENTENCE_WORDS
        and take.clarity(run) >= DENSE_CLARITY
        and take.edge(run, closing=True) < ENDING_HEARD
    ):
        lengths = np.cumsum([len(letters_of(word)) for word in words[:-1]])
        return " ".join(words[: np.abs(lengths - heard).argmin() + 1])
    return "" if too_short(take.prompt, seconds) else take.prompt


def _reach(credit: np.ndarray, target: np.ndarray, lengths: np.ndarray) -> tuple[int, float, int]:
    """The last word heard, the share of the letters up to it that are, and its last frame.

    `lengths` count the letters up to the end of each word.
    """
    rows = growing(credit, target, np.zeros(len(credit) + 1))
    ends = np.array([(row[-1], np.searchsorted(row, row[-1] - 0.5)) for row in rows])[lengths - 1]
    last = int((ends[:, 0] - LETTER_COST * lengths).argmax())
    return last, ends[last, 0] / lengths[last], int(ends[last, 1])
