"""The two voices of a visit, learnt from the visit itself."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dysgrade.assess.splitting.hearing.listening import Piece

FEWEST_EXAMPLES, MOST_EXAMPLES = 3, 400
AXES, ROUNDS = 3, 6
PENALTY = 0.5
PITCH_WEIGHT, TIMBRE_WEIGHT, LEVEL_WEIGHT = 0.25, 0.8, 0.15  # beside the encoder's states
LEAST_SPREAD, LEAST_SEPARATION = 0.35, 3.0
MOST_NATS = 8.0
TIGHT_FRAMES, PER_TIGHT_CHANGE = 17, 3.0  # the voice seldom changes across so brief a pause
TWINS = 0.65  # the cosine between the prints of one word, said twice in one voice


def voice_prints(pieces: Sequence[Piece]) -> np.ndarray:
    """(pieces, values): the encoder's states, the timbre, the pitch and the level, on one scale."""
    pitch = np.array([[piece.semitones] for piece in pieces])
    pitch = np.nan_to_num(pitch, nan=np.nanmedian(pitch) if np.isfinite(pitch).any() else 0)
    blocks = (
        (np.array([piece.states for piece in pieces]), 1.0),
        (np.array([piece.timbre for piece in pieces]), TIMBRE_WEIGHT),
        (pitch, PITCH_WEIGHT),
        (np.array([[piece.level] for piece in pieces]), LEVEL_WEIGHT),
    )
    return np.hstack(
        [w * (x - x.mean(0)) / (x.std(0) + 1e-6) / np.sqrt(x.shape[1]) for x, w in blocks]
    )


def said_before(pieces: Sequence[Piece], prints: np.ndarray) -> np.ndarray:
    """Which short pieces sound just like an earlier one, as a clinician's every "next" does."""
    short = np.flatnonzero([piece.is_short for piece in pieces])
    unit = prints[short] / (np.linalg.norm(prints[short], axis=1, keepdims=True) + 1e-12)
    twins = np.zeros(len(pieces), bool)
    twins[short] = [(unit[:at] @ own > TWINS).any() for at, own in enumerate(unit)]
    return twins


def two_voices(
    pieces: Sequence[Piece], prints: np.ndarray, telling: np.ndarray, hints: Sequence[np.ndarray]
) -> np.ndarray:
    """The clearest way to part the pieces in two: each one's log odds of being on one side.

    It is learnt from the `telling` pieces, and `hints` are partings to start from. The odds
    are all 0 if none is clear. Even one voice can
    be parted, so the caller must judge whether the sides are two people.
    """
    known = np.flatnonzero(telling)[:: telling.sum() // MOST_EXAMPLES + 1]
    if len(known) < 2 * FEWEST_EXAMPLES:
        return np.zeros(len(prints))
    axes = np.linalg.svd(prints[known] - prints[known].mean(axis=0), full_matrices=False)[2][:AXES]
    directions = [*(prints @ axes.T).T, prints[:, -1], prints[:, -2]]
    starts = [*hints, *(along > along[known].mean() for along in directions)]
    tight = (
        telling[1:] & telling[:-1] & [b.start - a.end < TIGHT_FRAMES for a, b in pairwise(pieces)]
    )

    def merit(way: tuple[float, np.ndarray]) -> float:
        """A halting speaker's long and short pieces stand apart too, but alternate freely."""
        changes = np.diff(way[1] > 0)[tight].sum() / (tight.sum() + FEWEST_EXAMPLES)
        return float(way[0] * np.exp(-PER_TIGHT_CHANGE * changes))

    return max((_settled(prints, known, sides) for sides in starts), key=merit)[1]


def _settled(prints: np.ndarray, known: np.ndarray, sides: np.ndarray) -> tuple[float, np.ndarray]:
    """How far apart the sides end up, and the odds.

    A piece is judged by a ridge fitted without it, so a wrong side does not confirm itself.
    """
    for _ in range(ROUNDS):
        ours, theirs = known[sides[known]], known[~sides[known]]
        if min(len(ours), len(theirs)) < FEWEST_EXAMPLES:
            return 0.0, np.zeros(len(prints))
        centred = prints - (prints[ours].mean(axis=0) + prints[theirs].mean(axis=0)) / 2
        kernel, signs = centred @ centred[known].T, np.where(sides[known], 1.0, -1.0)
        inverse = np.linalg.inv(kernel[known] + PENALTY * np.eye(len(known)))
        weights = inverse @ signs
        scores = kernel @ weights
        scores[known] = signs - weights / inverse.diagonal()
        high, low = scores[ours].mean(), scores[theirs].mean()
        spread = np.sqrt((scores[ours].var() + scores[theirs].var()) / 2)
        scores -= (high + low) / 2
        if np.array_equal(sides, sides := scores > 0):
            break
    if high - low < LEAST_SEPARATION * spread:
        return 0.0, np.zeros(len(prints))
    odds = (high - low) * scores / max(spread, LEAST_SPREAD) ** 2
    balance = 4 * len(ours) * len(theirs) / len(known) ** 2  # a few odd pieces always stand apart
    return float((high - low - spread) * np.sqrt(balance)), np.clip(odds, -MOST_NATS, MOST_NATS)
