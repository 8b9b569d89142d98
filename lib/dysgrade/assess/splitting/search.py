"""The likeliest way to deal a visit's pieces to the protocol's items, in one pass over them.

It weighs the letters heard, the length, the pauses, the voice, the order and, of a single word,
whether it sounds like the one before, all in nats.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from scipy.special import expit

from dysgrade.assess.splitting.beam import Beam
from dysgrade.assess.splitting.hearing.listening import Piece, likeness_to_previous
from dysgrade.assess.splitting.hearing.tasks import Sung
from dysgrade.assess.splitting.letters import Chains, word_fits
from dysgrade.assess.splitting.protocol import Item, key_of
from dysgrade.features.prompted.pieces import FRAME_S

NEVER = -1e9
# What an item earns for coming next, after one skipped, once more, and anywhere else.
NEXT, SKIP, AGAIN, JUMP = 3.0, 0.8, 1.0, -1.0
CUED = 3.0  # after the clinician has said it
ALIKE, PER_LIKENESS, REPEAT_NATS = 0.45, 8.0, (-2.0, 3.0)  # for a word said once more
LATER = 0.01  # of equal ways, the one with its repeats first wins, so the last attempts count
PER_SECOND = 0.8  # of speech that an item explains
PAUSE_IN_SENTENCE, PAUSE_IN_WORD, MOST_PAUSE = 1.3, 8.0, 20.0  # for each second; and in all
CLEAN_EDGE_S, TIGHT_EDGE = 0.7, 5.0  # the pause beside an item, and each second that it lacks
WITHIN_TURN = 0.5  # each of two edges bears half of the odds against a joint there
UNANNOUNCED_SHARE = 0.15  # of items, at least, follow the one before with no word between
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
    edges = -TIGHT_EDGE * np.maximum(0, CLEAN_EDGE_S - pauses) - _within_turns(scene, odds)
    ending = defaultdict(list)
    for sung in scene.sung:
        ending[sung.pieces.stop].append(sung)
    # Rows are pieces, and columns items. `best` is by the last item so far, after "none yet".
    best = np.append(0, np.full(count, NEVER))
    entries = np.empty((len(pieces), count))
    earlier = np.empty((len(pieces), count), np.int16)
    began = np.full((len(pieces), count), -1, np.int32)  # where the attempt that ends here did
    fits, finished = np.zeros((len(pieces), count), np.float32), np.ones((len(pieces), count), bool)
    beam, own = Beam(scene.chains, pace) if scene.chains else None, list(scene.prompts)
    pausing = np.where([" " in p for p in scene.prompts.values()], PAUSE_IN_SENTENCE, PAUSE_IN_WORD)
    held: dict[tuple[int, int], Sung] = {}
    hints, repeats = _word_hints(scene, odds)
    for at, piece in enumerate(pieces):
        again = AGAIN + repeats[at] - LATER * at / len(pieces)
        entries[at], earlier[at] = _entries(best, again)
        entries[at] += hints[at]
        exits, origins = np.full(count, NEVER), np.zeros(count, int)
        if beam:
            cued = CUED * beam.chains.held[at - 1] if at and odds[at - 1] < 0 else 0
            beam.pause(np.minimum(MOST_PAUSE, pausing * pauses[at]))
            beam.begin(at, entries[at, own] + edges[at] + cued)
            # However well the clinician says a prompt, that earns nothing.
            evidence = beam.chains.evidence[at]
            evidence = np.minimum(evidence, evidence * expit(odds[at] + TRUST))
            beam.hear(evidence, _explained(piece, odds[at]))
            for way, score, whole in beam.endings():
                if score > exits[item := own[way.prompt]]:
                    exits[item], origins[item], finished[at, item] = score, way.origin, whole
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
    return Reading(_shared_out(scene.items, attempts[::-1]), float(best.max()))


def _shared_out(items: Sequence[Item], attempts: list[Attempt]) -> list[Attempt]:
    """The search cannot tell which of an item's lines is used up, so they are filled in order."""
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    goes: dict[tuple[str, str], list[list[Attempt]]] = defaultdict(list)
    for index, item in enumerate(items):
        lines[key_of(item)].append(index)
    for line, run in groupby(attempts, lambda attempt: attempt.item):
        goes[key_of(items[line])].append(list(run))
    dealt: dict[Attempt, int] = {}
    for key, own in goes.items():
        if len({go[0].item for go in own}) < min(len(own), len(lines[key])):
            for line, go in zip(lines[key], own[-len(lines[key]) :], strict=False):
                dealt |= dict.fromkeys(go, line)
            dealt |= {a: lines[key][0] for go in own[: -len(lines[key])] for a in go}
    return [replace(a, item=dealt.get(a, a.item)) for a in attempts]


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


def _within_turns(scene: Scene, odds: np.ndarray) -> np.ndarray:
    """What an item's edge costs at each pause, for lying inside a turn of the patient's.

    The more pauses there are for each item that no turn begins, the less any of them means.
    """
    own = np.concatenate([[False], odds >= 0, [False]])
    inside, turns, count = own[1:] & own[:-1], (own[1:] & ~own[:-1]).sum(), len(scene.items)
    joints = max(0, count - turns) + UNANNOUNCED_SHARE * count + 1
    return inside * WITHIN_TURN * max(0, np.log((inside.sum() + 1) / joints))


def _explained(piece: Piece, odds: float) -> float:
    """What a piece earns for being part of any prompt."""
    voice = min(odds * max(1, piece.seconds), OWN_VOICE_WEIGHT * odds * (1 + piece.seconds))
    return voice + PER_SECOND * piece.seconds


def _task_scores(scene: Scene, sung: Sung, odds: np.ndarray) -> list[tuple[int, float]]:
    voice = sum(odds[sung.pieces]) / len(sung.pieces)
    brief = (sung.end - sung.start) * FRAME_S < LONGEST_EXAMPLE_S
    scores = sung.scores(scene.pieces)
    return [
        (index, scores[item.task] + brief * min(0, voice))
        for index, item in enumerate(scene.items)
        if item.task in scores
    ]
