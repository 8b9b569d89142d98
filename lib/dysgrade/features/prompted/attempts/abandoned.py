"""The words that were attempted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dysgrade.features.prompted.attempts.matching import growing, letters_of
from dysgrade.features.prompted.attempts.records import Attempt
from dysgrade.features.prompted.attempts.take import Take
from dysgrade.features.prompted.pieces import FRAME_S

FASTEST_LETTERS_PER_S, SILENT_LETTERS = 26.0, 3
LETTER_COST = 0.4  # a word is tried if more of it is heard than chance gives
# Of the tried words' letters, by the end from which they are counted. A late start is the rarer.
WELL_HEARD = {1: 0.65, -1: 0.9}
LEAST_CLARITY = 0.65
SENTENCE_WORDS = 3
LEAST_DETECTED = 0.3  # of the loud sound, and of the letters
FEWEST_MISSING = 4  # letters
LEAST_TIME = 0.5  # of what the missing words would take at the speaker's pace
SLOWEST_LETTER_FRAMES = 10  # a pace slower than this is unheard words, and no pace at all
# Speech heard at a usual density, that stops this far short of the prompt and not on its last word.
DENSE_LETTERS_PER_S, DENSE_CLARITY, STOPS_SHORT, ENDING_HEARD = 5.5, 0.7, 0.75, 0.5
# An ending is missing if its letters are heard this poorly, and so much worse than those before.
ENDING, ENDING_MISSED, WORSE_THAN_THE_REST = 0.25, 0.7, 0.7
HASTE, FEWEST_OTHERS = 1.5, 2  # against the pace of the speaker's other sentences
OFTEN_ABANDONED = 1 / 3


def too_short(prompt: str, seconds: float) -> bool:
    """Whether nobody could say the prompt in so much sound."""
    return len(letters_of(prompt)) - SILENT_LETTERS > FASTEST_LETTERS_PER_S * seconds


def check_endings(attempts: Mapping[str, Attempt]) -> dict[str, Attempt]:
    """One speaker's attempts, with those abandoned that only the others show to be.

    A missing ending alone is what poor speech gives too. It counts if the sound is cut off, if the
    take is far too short for this speaker, or if many of their other takes stop short.
    """
    sentences = {name: take for name, take in attempts.items() if take.pace and not take.reason}
    finished = {name: take for name, take in sentences.items() if not take.abandoned}
    often = len(sentences) - len(finished) >= max(FEWEST_OTHERS, OFTEN_ABANDONED * len(sentences))
    # A noise gate or a synthetic voice stops whole sentences dead as well.
    whole = [take.cut_off for take in finished.values() if not take.perhaps_attempted]
    gated = sum(whole) >= max(1, len(whole) / 2)
    checked = dict(attempts)
    for name, take in finished.items():
        if not take.perhaps_attempted:
            continue
        others = [other.pace for other in finished.values() if other is not take]
        hasty = len(others) >= FEWEST_OTHERS and take.pace >= HASTE * np.median(others)
        if often or hasty or (take.cut_off and not gated):
            checked[name] = replace(take, attempted=take.perhaps_attempted)
    return checked


def pace_of(take: Take, run: range) -> float:
    """A sentence's letters a second, had all of them been said. It is 0 for a word or two."""
    frames = take.talking(voiced=False)[take.frames(run)].sum()
    is_sentence = len(take.prompt.split()) >= SENTENCE_WORDS
    return float(len(take.target) / (FRAME_S * frames)) if is_sentence and frames else 0.0


def before_missing_ending(take: Take, run: range) -> str:
    """The words up to the last that is heard, if a sentence's ending is not. Otherwise ""."""
    words, credit = take.prompt.split(), take.credit[take.frames(run)]
    if len(words) < SENTENCE_WORDS or take.edge(run, closing=True) >= ENDING_MISSED:
        return ""
    rows = growing(credit, take.target, np.zeros(len(credit) + 1))
    gains = np.diff([0, *(row[-1] for row in rows)])
    opening, ending = np.split(gains, [int((1 - ENDING) * len(gains))])
    if ending.mean() >= WORSE_THAN_THE_REST * opening.mean():
        return ""
    lengths = np.cumsum([len(letters_of(word)) for word in words[:-1]])
    return " ".join(words[: _reach(credit, take.target, lengths)[0] + 1])


def attempted_words(take: Take, run: range) -> str:
    """The prompt, without the words at either end for which the take leaves no time.

    A word that took time was attempted, however little of it was heard.
    """
    if len(take.prompt.split()) >= SENTENCE_WORDS and _is_unheard(take, run):
        return ""
    # Praat is asked about soft sound only where that could change the answer.
    found = _attempted(take, run, take.talking(voiced=False))
    return found if found == take.prompt else _attempted(take, run, take.talking(True))


def _is_unheard(take: Take, run: range) -> bool:
    """A groan, for all that is known; or the detector kept a scrap, which would seem fast."""
    if not take.detected.any():
        return not take.letters(run)
    frames = take.frames(run)
    talking = take.talking(voiced=False)[frames]
    scrap = (talking & take.detected[frames]).sum() < LEAST_DETECTED * talking.sum()
    return scrap and take.letters(run) < LEAST_DETECTED * len(take.target)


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
