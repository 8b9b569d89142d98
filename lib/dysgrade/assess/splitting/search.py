"""The likeliest way to deal a visit's pieces to the protocol's items, in one pass over them.

It weighs the letters heard, the length, the pauses, the voice, the order and, of a single word,
whether it sounds like the one before, all in nats.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz, process
from scipy.special import expit

from dysgrade.assess.splitting.letters import Chains, advance, word_fits
from dysgrade.assess.splitting.listening import Piece, likeness_to_previous
from dysgrade.assess.splitting.protocol import Item
from dysgrade.assess.splitting.tasks import Sung
from dysgrade.features.prompted.attempts.pieces import FRAME_S

NEVER = -1e9
# What an item earns for coming next, after one skipped, once more, and anywhere else.
NEXT, SKIP, AGAIN, JUMP = 3.0, 0.8, 1.0, -1.0
CUED, CUE_LIKENESS = 3.0, 80  # after the clinician has said it, this many % alike
ALIKE, PER_LIKENESS, REPEAT_NATS = 0.45, 8.0, (-2.0, 3.0)  # for a word said once more
GUESSED_CUE = 0.7  # the weight of a lone word that was not heard exactly
LATER = 0.01  # of equal ways, the one with its repeats first wins, so the last attempts count
PER_SECOND = 0.8  # of speech that an item explains
UNFINISHED, UNFINISHED_LETTERS = -9.0, 8
PAUSE_IN_SENTENCE, PAUSE_IN_WORD, MOST_PAUSE = 1.3, 8.0, 20.0  # for each second; and in all
CLEAN_EDGE_S, TIGHT_EDGE = 0.7, 5.0  # the pause beside an item, and each second that it lacks
LONGEST_EXAMPLE_S = 2.5  # of a vowel or a train
OWN_VOICE_WEIGHT, TRUST = 0.15, 3.0


@dataclass(frozen=True)
class Attempt:
    item: int
    pieces: range
    start: int  # frames
    end: int
    fit: float  # what it earned, apart from its place in the order
    finished: bool = True


@dataclass(frozen=True)
class Reading:
    attempts: list[Attempt]  # in order of time
    score: float


@dataclass(frozen=True)
class Scene:
    """All that is known before the search."""

    items: Sequence[Item]
    pieces: Sequence[Piece]
    sung: Sequence[Sung]
    prompts: dict[int, str]  # in spoken form, by the item's place
    chains: Chains | None  # of those prompts


def search(scene: Scene, odds: np.ndarray, pace: float) -> Reading:
    """The likeliest reading at this pace. `odds` are each piece's, of being the patient's."""
    pieces, count = scene.pieces, len(scene.items)
    pauses = FRAME_S * np.array([np.inf, *(b.start - a.end for a, b in pairwise(pieces)), np.inf])
    edges = -TIGHT_EDGE * np.maximum(0, CLEAN_EDGE_S - pauses)
    ending = defaultdict(list)
    for sung in scene.sung:
        ending[sung.pieces.stop].append(sung)
    # Rows are pieces, and columns items. `best` is by the last item so far, after "none yet".
    best = np.append(0, np.full(count, NEVER))
    entries = np.empty((len(pieces), count))
    earlier = np.empty((len(pieces), count), np.int16)
    began = np.full((len(pieces), count), -1, np.int32)  # where the attempt that ends here did
    fits, finished = np.zeros((len(pieces), count), np.float32), np.ones((len(pieces), count), bool)
    reader = _Reader(scene, scene.chains, pace) if scene.chains else None
    held: dict[tuple[int, int], Sung] = {}
    hints, repeats = _word_hints(scene, odds)
    for at, piece in enumerate(pieces):
        again = AGAIN + repeats[at] - LATER * at / len(pieces)
        entries[at], earlier[at] = _entries(best, again)
        entries[at] += hints[at]
        exits, origins = np.full(count, NEVER), np.zeros(count, int)
        if reader:
            own = list(scene.prompts)
            cued = CUED * _said(scene, at - 1) if at and odds[at - 1] < 0 else 0
            reader.enter(at, entries[at, own] + edges[at] + cued, pauses[at])
            exits[own], origins[own], finished[at, own] = reader.hear(piece, odds[at])
            exits += edges[at + 1]
        for sung in ending[at + 1]:
            for item, score in _task_scores(scene, sung, odds):
                if (total := entries[sung.pieces.start, item] + score) > exits[item]:
                    exits[item], origins[item], held[at, item] = total, sung.pieces.start, sung
        better = np.flatnonzero(exits > np.maximum(best[1:], NEVER / 2))
        best[1 + better], began[at, better] = exits[better], origins[better]
        fits[at, better] = exits[better] - entries[origins[better], better]

    attempts, item, at = [], int(best.argmax()) - 1, len(pieces) - 1
    while item >= 0:
        if (first := int(began[at, item])) < 0:
            at -= 1
            continue
        span = held.get((at, item))
        start, end = (span.start, span.end) if span else (pieces[first].start, pieces[at].end)
        run, fit = range(first, at + 1), float(fits[at, item])
        attempts.append(Attempt(item, run, start, end, fit, bool(finished[at, item])))
        item, at = int(earlier[first, item]), first - 1
    return Reading(attempts[::-1], float(best.max()))


def _entries(best: np.ndarray, again: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best score with which each item can begin, and the item before it; -1 for none."""
    items = np.arange(len(best) - 1)
    jump = np.full(len(items), best.max() + JUMP - np.log(len(items)) / 2)
    skip = np.append(NEVER, best[:-2]) + SKIP
    ways = np.array([best[:-1] + NEXT, skip, best[1:] + again, jump])
    before = np.array([items - 1, items - 2, items, np.full(len(items), best.argmax() - 1)])
    return ways.max(axis=0), before[ways.argmax(axis=0), items]


def _word_hints(scene: Scene, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(pieces, items): what a piece earns as this word and no other, and as its repeat."""
    hints = np.zeros((len(scene.pieces), len(scene.items)))
    if scene.chains is None:
        return hints, hints
    spoken = np.ones(len(scene.pieces), bool)  # the syllables of a train are no repeated word
    for sung in scene.sung:
        if any(score > 0 for _, score in _task_scores(scene, sung, odds)):
            spoken[sung.pieces] = False
    own = spoken & (odds >= 0)
    fits = word_fits(scene.chains.words, own) * spoken[:, None]
    hints[:, list(scene.prompts)] = np.minimum(fits, fits * expit(odds + TRUST)[:, None])
    texts = [scene.prompts.get(item, " ") for item in range(len(scene.items) + 1)]
    asked_once = [" " not in text and text != following for text, following in pairwise(texts)]
    alike = np.nan_to_num(likeness_to_previous(scene.pieces, own) - ALIKE)
    return hints, np.outer(np.clip(PER_LIKENESS * alike, *REPEAT_NATS), asked_once)


def _said(scene: Scene, at: int) -> np.ndarray:
    """How surely the piece holds each prompt."""
    assert scene.chains is not None
    piece = scene.pieces[at]
    prompts = [f" {prompt} " for prompt in scene.prompts.values()]
    alike = process.cdist([f" {piece.heard} "], prompts, scorer=fuzz.partial_ratio)[0]
    held = (alike >= CUE_LIKENESS) & (np.char.str_len(prompts) <= 2 * len(piece.heard) + 2)
    return np.maximum(held, GUESSED_CUE * scene.chains.words[at] * (" " not in piece.heard))


def _task_scores(scene: Scene, sung: Sung, odds: np.ndarray) -> list[tuple[int, float]]:
    voice = sum(odds[sung.pieces]) / len(sung.pieces)
    brief = (sung.end - sung.start) * FRAME_S < LONGEST_EXAMPLE_S
    return [
        (index, sung.scores[item.task] + brief * min(0, voice))
        for index, item in enumerate(scene.items)
        if item.task in sung.scores
    ]


class _Reader:
    """The prompts that may be under way."""

    def __init__(self, scene: Scene, chains: Chains, pace: float) -> None:
        self.chains, self.pace = chains, pace
        self.scores = np.full(len(chains.symbols), NEVER)
        self.origins = np.zeros(len(chains.symbols))
        is_word = np.array([" " not in prompt for prompt in scene.prompts.values()])
        self.pause_cost = np.where(is_word, PAUSE_IN_WORD, PAUSE_IN_SENTENCE).repeat(chains.lengths)
        place = np.arange(len(chains.symbols)) - chains.first.repeat(chains.lengths)
        self.leaving = np.where(place > UNFINISHED_LETTERS, UNFINISHED, NEVER)
        self.leaving[chains.last] = 0

    def enter(self, at: int, entries: np.ndarray, pause_s: float) -> None:
        self.scores -= np.minimum(MOST_PAUSE, self.pause_cost * pause_s)
        better = entries > self.scores[self.chains.first]
        first = self.chains.first[better]
        self.scores[first], self.origins[first] = entries[better], at

    def hear(self, piece: Piece, odds: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each prompt, were it to end here: its score, its first piece, and if it is whole."""
        chains = self.chains
        # However well the clinician says a prompt, that earns nothing.
        evidence = chains.evidence(piece)
        evidence = np.minimum(evidence, evidence * expit(odds + TRUST))
        self.scores, self.origins = advance(chains, self.scores, self.origins, evidence, self.pace)
        voice = min(odds * max(1, piece.seconds), OWN_VOICE_WEIGHT * odds * (1 + piece.seconds))
        self.scores += voice + PER_SECOND * piece.seconds
        exits = self.scores + self.leaving
        best = np.maximum.reduceat(exits, chains.first)
        reached = np.where(exits == best.repeat(chains.lengths), np.arange(len(exits)), 0)
        states = np.maximum.reduceat(reached, chains.first)
        return best, np.rint(self.origins[states]), states == chains.last
