"""The share of a prompt's words that a recogniser got right. It is no listener's judgement."""

from functools import lru_cache
from math import nan

import numpy as np
from rapidfuzz.distance import LCSseq

from dysgrade.audio.clip import Row
from dysgrade.features.recognisers.prompts import sounds_alike

# Words of the prompt and of the transcript that may stand for each other, as in "every day".
JOINS = ((1, 1), (1, 2), (2, 1))
MOST_PAIRS = 2500  # in a stretch of errors that is searched for homophones


def in_transcript(prompt: str, heard: str, language: str) -> float:
    """The share of the prompt's words that the transcript has in order. Added words cost nothing.

    Both are in spoken form. In English a homophone is right, and spacing never matters.
    """
    said, found = prompt.split(), heard.split()
    if not said:
        return nan
    right = at = since = 0
    for block in LCSseq.editops(said, found).as_matching_blocks():  # the last one is empty
        right += _alike(said[at : block.a], found[since : block.b], language) + block.size
        at, since = block.a + block.size, block.b + block.size
    return right / len(said)


def among_top_tokens(forced: Row) -> float:
    """The share of words whose every token was Whisper's first choice, given the words before."""
    if not len(words := forced["token_words"]):
        return nan
    missed = np.bincount(words, ~forced["token_top"].astype(bool))
    return float(np.mean(missed[np.unique(words)] == 0))  # a number in digits is one word


def _alike(said: list[str], found: list[str], language: str) -> int:
    """The most words that can be paired in order, where none is spelled the same."""
    if len(said) * len(found) > MOST_PAIRS:
        return 0
    best = np.zeros((len(said) + 1, len(found) + 1), int)
    for i, j in np.ndindex(len(said), len(found)):
        paired = [
            best[i + 1 - a, j + 1 - b] + a
            for a, b in JOINS
            if a <= i + 1
            and b <= j + 1
            and _same(
                " ".join(said[i + 1 - a : i + 1]), " ".join(found[j + 1 - b : j + 1]), language
            )
        ]
        best[i + 1, j + 1] = max(best[i, j + 1], best[i + 1, j], *paired)
    return int(best[-1, -1])


@lru_cache(maxsize=4096)
def _same(said: str, found: str, language: str) -> bool:
    if language == "en":
        return sounds_alike(found, said)
    return said.replace(" ", "") == found.replace(" ", "")
