"""How many of a prompt's letters are heard, in order, in a stretch of frames.

CTC's loss has no bound, so one slurred word can outweigh a whole sentence. Here each letter
counts for one at most.
"""

import unicodedata
from collections import deque
from collections.abc import Iterator
from itertools import groupby

import numpy as np

DOUBT_NATS = 5.0  # a letter this far behind a frame's best symbol earns nothing
STRAY_COST = 0.5  # so speech pays its way if a third of its letters match, as by chance they do


def letters_of(text: str) -> str:
    """The letters that are matched. A doubled one is a single sound."""
    return "".join(letter for letter, _ in groupby(filter(str.isalnum, text)))


def unaccented(text: str) -> str:
    """People type prompts with or without accents."""
    letters = unicodedata.normalize("NFD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def credits(log_posteriors: np.ndarray) -> np.ndarray:
    """(frames, symbols): 1 for each frame's best symbol, down to 0 for an unlikely one."""
    behind = log_posteriors.max(axis=1, keepdims=True) - log_posteriors
    return np.clip(1 - behind / DOUBT_NATS, 0, 1)


def growing(credit: np.ndarray, target: np.ndarray, initial: np.ndarray) -> Iterator[np.ndarray]:
    """For each longer opening of the target, the most credit that 0, 1, 2... frames give it."""
    best = initial
    for symbol in target:
        best = np.maximum.accumulate(np.maximum(best, np.append(0, best[:-1] + credit[:, symbol])))
        yield best


def matched(credit: np.ndarray, target: np.ndarray) -> float:
    """The share of the target's letters that the frames hold in order."""
    return float(deque(growing(credit, target, np.zeros(len(credit) + 1)), 1)[0][-1]) / len(target)


def worth_until(
    credit: np.ndarray, onsets: np.ndarray, target: np.ndarray, cuts: np.ndarray
) -> np.ndarray:
    """For each cut, the best worth of a stretch that ends there and starts at any earlier cut.

    Worth is the letters matched, less a cost for each stray one that was heard. `onsets` marks
    the frames where a heard letter begins, and `cuts` runs from 0 to the number of frames.
    """
    costs = STRAY_COST * np.append(0, onsets.cumsum())
    refunds = np.zeros(len(costs))
    refunds[cuts] = costs[cuts]
    rows = growing((1 + STRAY_COST) * credit, target, np.maximum.accumulate(refunds))
    return (deque(rows, 1)[0] - costs)[cuts]
