"""The prompts that may be under way as a visit goes on. Only the likeliest are followed."""

from dataclasses import dataclass
from math import log

import numpy as np

from dysgrade.assess.splitting.letters import STEP_S, Chains

MOST_BEGUN, MOST_FOLLOWED, BEAM_NATS = 16, 64, 40.0
PER_RESEMBLANCE = 10.0  # nats, in choosing which prompts to begin
UNFINISHED, UNFINISHED_LETTERS = -9.0, 8
STEPS_AT_ONCE = 100  # so the shares stay within a float's range
LEAST_SHARE = 1e-30
STRIDE = 2  # a step moves on by no letter, by one or by two


@dataclass(slots=True)
class Way:
    """One prompt, begun at one piece."""

    prompt: int
    origin: int
    score: float  # at its likeliest letter
    shares: np.ndarray  # of the letters that it may have reached, against that one
    passed: int = 0  # the letters before those


class Beam:
    def __init__(self, chains: Chains, pace: float) -> None:
        """`pace` is in letters a second."""
        mean = pace * STEP_S
        odds = np.array([1, mean, mean**2 / 2])
        self.chains, self.moves = chains, odds / odds.sum()
        self.ways: list[Way] = []

    def pause(self, costs: np.ndarray) -> None:
        for way in self.ways:
            way.score -= costs[way.prompt]

    def begin(self, at: int, scores: np.ndarray) -> None:
        """Let the prompts begin at this piece, each from its score."""
        promise = scores + PER_RESEMBLANCE * self.chains.resemblance[at]
        ranked = sorted(self.ways, key=lambda way: -way.score)[:MOST_FOLLOWED]
        self.ways = [way for way in ranked if way.score > scores.max() - BEAM_NATS]
        for prompt in np.argsort(-promise, kind="stable")[:MOST_BEGUN]:
            self.ways.append(Way(int(prompt), at, scores[prompt], np.ones(1)))

    def hear(self, evidence: np.ndarray, earned: float) -> None:
        """Move on through a piece. `evidence` is (steps, symbols), and every way has `earned`."""
        odds = np.pad(np.exp(evidence), ((0, 0), (1, 0)))  # column 0 lets nothing pass
        for first in range(0, len(odds), STEPS_AT_ONCE):
            self._advance(odds[first : first + STEPS_AT_ONCE])
        for way in self.ways:
            way.score += earned

    def endings(self) -> list[tuple[Way, float, bool]]:
        """The ways that could end here, with their scores, and whether the prompt is whole."""
        found = []
        for way in self.ways:
            if way.passed + len(way.shares) == len(self.chains.spelled[way.prompt]):
                found.append((way, way.score + log(way.shares[-1]), True))
            if len(far := way.shares[max(0, UNFINISHED_LETTERS + 1 - way.passed) :]):
                found.append((way, way.score + log(far.max()) + UNFINISHED, False))
        return found

    def _advance(self, odds: np.ndarray) -> None:
        """All the ways lie end to end, with a closed stride between them."""
        reach = STRIDE * len(odds)
        letters = [
            self.chains.spelled[way.prompt][way.passed : way.passed + len(way.shares) + reach]
            for way in self.ways
        ]
        firsts = np.cumsum([0, *(len(own) + STRIDE for own in letters)]).tolist()
        columns, shares = np.zeros(firsts[-1], int), np.zeros(firsts[-1])
        for way, own, first in zip(self.ways, letters, firsts, strict=False):
            columns[first : first + len(own)] = own + 1
            shares[first : first + len(way.shares)] = way.shares
        for step in odds:
            shares = np.convolve(shares, self.moves)[:-STRIDE] * step[columns]
        bests = np.maximum.reduceat(shares, firsts[:-1])
        shares /= bests.repeat(np.diff(firsts))
        alive = np.flatnonzero(shares > LEAST_SHARE)
        bounds = alive.searchsorted(firsts)
        starts, ends = alive[bounds[:-1]].tolist(), (alive[bounds[1:] - 1] + 1).tolist()
        for index, (way, gain) in enumerate(zip(self.ways, np.log(bests).tolist(), strict=True)):
            way.score += gain
            way.shares = shares[starts[index] : ends[index]]
            way.passed += starts[index] - firsts[index]
