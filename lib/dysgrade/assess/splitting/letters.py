"""The protocol's prompts as chains of letters, through which speech moves at some pace.

Scores are in nats, against speech that could be anything. A frame where the recogniser hears
nothing speaks for no prompt and against none, so then only the length of the speech counts.
Single words have too few letters for that, so they are also weighed whole, against each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from dysgrade.assess.splitting.listening import Piece
from dysgrade.features.prompted.attempts.matching import letters_of
from dysgrade.features.prompted.attempts.pieces import FRAME_S
from dysgrade.features.recognisers.ctc import Alphabet

STEP_FRAMES = 2
STEP_S = STEP_FRAMES * FRAME_S
TEMPERATURE = 1.5  # the recogniser is too sure of itself
CONFUSED = ("AEIOUYH", "PB", "TD", "KCGQX", "SZJ", "MN", "FV", "LRW")
CONFUSED_SHARE = 0.35
RELIABILITY = ((0.7, 0.95), (0.55, 0.85))  # by clarity: the share of heard letters that were said
PRIOR_COUNT = 10.0
NO_LETTER = -1  # opens and closes each chain, for the edges of the sound
WORD_TEMPERATURE, WORD_TRUST, MOST_LOSS = 1.5, 0.5, 500.0
WORD_PRIOR, WORD_WEIGHT, WORD_NATS = 0.1, 2.5, (-6.0, 3.5)


@dataclass(frozen=True)
class Chains:
    """All prompts end to end, with a state for each letter."""

    symbols: np.ndarray
    first: np.ndarray  # each prompt's first state,
    last: np.ndarray  # and its last
    odds: np.ndarray  # (heard, said): how much likelier than in any speech; NO_LETTER is last
    is_letter: np.ndarray
    words: np.ndarray  # (pieces, prompts): each short piece's shares among the single words

    @property
    def lengths(self) -> np.ndarray:
        return self.last - self.first + 1

    def evidence(self, piece: Piece) -> np.ndarray:
        """(steps, symbols): for each symbol being the one that is said."""
        assert piece.log_posteriors is not None
        heard = _heard(piece.log_posteriors) * self.is_letter
        heard /= np.maximum(1, heard.sum(axis=1, keepdims=True))  # a step may hold two letters
        reliability = np.interp(piece.clarity, *RELIABILITY)
        return np.log1p(reliability * heard @ (self.odds - 1))


def chains_of(prompts: Sequence[str], alphabet: Alphabet, pieces: Sequence[Piece]) -> Chains:
    """`prompts` are in spoken form. A letter that is heard all through the visit counts less."""
    spelled = [
        [NO_LETTER, *(alphabet.ids[x] for word in p.split() for x in letters_of(word)), NO_LETTER]
        for p in prompts
    ]
    last = np.cumsum([len(chain) for chain in spelled]) - 1
    size = max(alphabet.ids.values()) + 1
    is_letter = np.isin(np.arange(size), [i for t, i in alphabet.ids.items() if t.isalnum()])
    counts = PRIOR_COUNT + sum(
        (_heard(p.log_posteriors).sum(axis=0) for p in pieces if p.log_posteriors is not None),
        np.zeros(size),
    )
    usual = counts / counts[is_letter].sum()
    odds = np.zeros((size, size + 1))
    np.fill_diagonal(odds, (1 - CONFUSED_SHARE) / usual)
    for letters in CONFUSED:
        if ids := [alphabet.ids[x] for x in letters if x in alphabet.ids]:
            odds[np.ix_(ids, ids)] += CONFUSED_SHARE / usual[ids].sum()
    first, words = np.append(0, last[:-1] + 1), _word_shares(prompts, alphabet, pieces)
    return Chains(np.concatenate(spelled), first, last, odds, is_letter, words)


def word_fits(shares: np.ndarray, own: np.ndarray) -> np.ndarray:
    """(pieces, prompts), in nats against chance. 0 for a long piece or a sentence.

    A word that suits many of the `own` pieces counts less, so that none attracts them all.
    """
    shares = shares / (shares[own].sum(axis=0) + WORD_PRIOR)
    usual = shares.sum(axis=1, keepdims=True) / np.maximum(1, (shares > 0).sum(1, keepdims=True))
    ratios = np.divide(shares, usual, out=np.ones_like(shares), where=shares > 0)
    return np.clip(WORD_WEIGHT * np.log(ratios), *WORD_NATS)


def advance(
    chains: Chains, scores: np.ndarray, origins: np.ndarray, evidence: np.ndarray, pace: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each state's score after a piece, and the mean piece at which its paths began.

    `pace` is in letters a second. A step moves on by no letter, by one or by two.
    """
    mean = pace * STEP_S
    place = np.arange(len(scores)) - chains.first.repeat(chains.lengths)
    odds = np.array([1, mean, mean**2 / 2])
    moves = np.where(place >= np.arange(3)[:, None], np.log(odds / odds.sum())[:, None], -np.inf)
    sources = np.arange(len(scores)) - np.arange(3)[:, None]
    for step in evidence:
        ways = scores[sources] + moves
        best = ways.max(axis=0)
        shares = np.exp(ways - best)
        total = shares.sum(axis=0)
        scores = best + np.log(total) + step[chains.symbols]
        origins = (shares * origins[sources]).sum(axis=0) / total
    return scores, origins


def _heard(log_posteriors: np.ndarray) -> np.ndarray:
    """(steps, symbols): how likely each symbol is to begin. A drawn-out one counts once."""
    frames = softmax(log_posteriors / TEMPERATURE, axis=1)
    onsets = np.diff(frames, axis=0, prepend=0).clip(0)
    return np.add.reduceat(onsets, np.arange(0, len(frames), STEP_FRAMES))


def _word_shares(prompts: Sequence[str], alphabet: Alphabet, pieces: Sequence[Piece]) -> np.ndarray:
    """By the recogniser's own likelihood, which also weighs the letters that it nearly heard."""
    shares = np.zeros((len(pieces), len(prompts)))
    words = [i for i, text in enumerate(prompts) if " " not in text and alphabet.can_spell(text)]
    spelled = [alphabet.spell(prompts[index]) for index in words]
    targets, lengths = torch.tensor([x for word in spelled for x in word]), tuple(map(len, spelled))
    loss = torch.nn.CTCLoss(alphabet.blank, reduction="none")
    for at, piece in enumerate(pieces):
        if words and piece.is_short and piece.log_posteriors is not None:
            frames = torch.tensor(piece.log_posteriors / WORD_TEMPERATURE).log_softmax(1)
            for_each = frames[:, None].expand(-1, len(words), -1)
            losses = loss(for_each, targets, (len(frames),) * len(words), lengths).numpy()
            shares[at, words] = softmax(-WORD_TRUST * np.minimum(losses, MOST_LOSS, dtype=float))
    return shares
