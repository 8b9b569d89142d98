"""The protocol's prompts as chains of letters, through which speech moves at some pace.

Scores are in nats, against speech that could be anything. A frame where the recogniser hears
nothing speaks for no prompt and against none, so then only the length of the speech counts.
Single words have too few letters for that, so they are also weighed whole, against each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rapidfuzz import fuzz, process
from scipy.special import softmax

from dysgrade.assess.splitting.hearing.listening import MARGIN, Piece
from dysgrade.features.prompted.attempts.matching import letters_of
from dysgrade.features.prompted.pieces import FRAME_S
from dysgrade.features.recognisers.ctc import Alphabet

STEP_FRAMES = 2
STEP_S = STEP_FRAMES * FRAME_S
TEMPERATURE = 1.5  # the recogniser is too sure of itself
CONFUSED = ("AEIOUYH", "PB", "TD", "KCGQX", "SZJ", "MN", "FV", "LRW")
CONFUSED_SHARE = 0.35
RELIABILITY = ((0.7, 0.95), (0.55, 0.85))  # by clarity: the share of heard letters that were said
PRIOR_COUNT = 10.0
OPENING = 24  # the characters by which a prompt is shortlisted
CUE_LIKENESS, GUESSED_CUE = 80, 0.7  # % alike; the weight of a lone word not heard exactly
WORD_TEMPERATURE, WORD_TRUST, MOST_LOSS = 1.5, 0.5, 500.0
WORD_PRIOR, WORD_WEIGHT, WORD_NATS = 0.1, 3.5, (-8.0, 4.5)


@dataclass(frozen=True)
class Chains:
    """The prompts, and what each piece says about them."""

    # Each prompt's symbols. One that is no letter opens and closes it, for the edges of the sound.
    spelled: list[np.ndarray]
    evidence: list[np.ndarray]  # for each piece, (steps, symbols): for that one being said
    # The rest are (pieces, prompts).
    words: np.ndarray  # each short piece's shares among the single words
    resemblance: np.ndarray  # of what is heard from there on to the prompt's opening, up to 1
    held: np.ndarray  # how surely the piece holds the prompt

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(chain) for chain in self.spelled])


def chains_of(prompts: Sequence[str], alphabet: Alphabet, pieces: Sequence[Piece]) -> Chains:
    """`prompts` are in spoken form. A letter that is heard all through the visit counts less."""
    size = max(alphabet.ids.values()) + 1
    spelled = [
        np.array([size, *(alphabet.ids[x] for word in p.split() for x in letters_of(word)), size])
        for p in prompts
    ]
    is_letter = np.isin(np.arange(size), [i for t, i in alphabet.ids.items() if t.isalnum()])
    heard = [_heard(piece) * is_letter for piece in pieces]
    counts = PRIOR_COUNT + np.sum([own.sum(axis=0) for own in heard], axis=0)
    usual = counts / counts[is_letter].sum()
    odds = np.zeros((size, size + 1))  # (heard, said): how much likelier than in any speech
    np.fill_diagonal(odds, (1 - CONFUSED_SHARE) / usual)
    for letters in CONFUSED:
        if ids := [alphabet.ids[x] for x in letters if x in alphabet.ids]:
            odds[np.ix_(ids, ids)] += CONFUSED_SHARE / usual[ids].sum()
    evidence = [_evidence(own, p.clarity, odds) for own, p in zip(heard, pieces, strict=True)]
    words = _word_shares(prompts, alphabet, pieces)
    texts = [piece.words for piece in pieces]
    onward = [" ".join(texts[at : at + OPENING // 2])[:OPENING] for at in range(len(texts))]
    resemblance = process.cdist(onward, [prompt[:OPENING] for prompt in prompts]) / 100
    return Chains(spelled, evidence, words, resemblance, _held(prompts, texts, words))


def word_fits(shares: np.ndarray, own: np.ndarray) -> np.ndarray:
    """(pieces, prompts), in nats against chance. 0 for a long piece or a sentence.

    A word that suits many of the `own` pieces counts less, so that none attracts them all.
    """
    shares = shares / (shares[own].sum(axis=0) + WORD_PRIOR)
    usual = shares.sum(axis=1, keepdims=True) / np.maximum(1, (shares > 0).sum(1, keepdims=True))
    ratios = np.divide(shares, usual, out=np.ones_like(shares), where=shares > 0)
    return np.clip(WORD_WEIGHT * np.log(ratios), *WORD_NATS)


def _heard(piece: Piece) -> np.ndarray:
    """(steps, symbols): how likely each symbol is to begin. A drawn-out one counts once."""
    steps = (piece.end - piece.start + 2 * MARGIN) // STEP_FRAMES
    heard = np.zeros((steps, piece.hearings[0].shape[1]))
    for log_posteriors in piece.hearings:
        frames = softmax(log_posteriors / TEMPERATURE, axis=1)
        onsets = np.diff(frames, axis=0, prepend=0).clip(0)
        np.add.at(heard, np.arange(len(frames)) * steps // len(frames), onsets)
    return heard / len(piece.hearings)


def _evidence(heard: np.ndarray, clarity: float, odds: np.ndarray) -> np.ndarray:
    heard = heard / np.maximum(1, heard.sum(axis=1, keepdims=True))  # a step may hold two letters
    return np.log1p(np.interp(clarity, *RELIABILITY) * heard @ (odds - 1))


def _held(prompts: Sequence[str], texts: Sequence[str], words: np.ndarray) -> np.ndarray:
    spaced = [[f" {text} " for text in group] for group in (texts, prompts)]
    alike = process.cdist(*spaced, scorer=fuzz.partial_ratio, score_cutoff=CUE_LIKENESS)
    heard, asked = (np.array([len(text) for text in group]) for group in (texts, prompts))
    lone = np.array([" " not in text for text in texts])[:, None]
    return np.maximum((alike > 0) & (asked <= 2 * heard[:, None]), GUESSED_CUE * words * lone)


def _word_shares(prompts: Sequence[str], alphabet: Alphabet, pieces: Sequence[Piece]) -> np.ndarray:
    """By the recogniser's own likelihood, which also weighs the letters that it nearly heard."""
    shares = np.zeros((len(pieces), len(prompts)))
    words = [i for i, text in enumerate(prompts) if " " not in text and alphabet.can_spell(text)]
    spelled = [alphabet.spell(prompts[index]) for index in words]
    targets, lengths = torch.tensor([x for word in spelled for x in word]), tuple(map(len, spelled))
    loss = torch.nn.CTCLoss(alphabet.blank, reduction="none")

    def losses(log_posteriors: np.ndarray) -> np.ndarray:
        frames = torch.tensor(log_posteriors / WORD_TEMPERATURE).log_softmax(1)
        for_each = frames[:, None].expand(-1, len(words), -1)
        found = loss(for_each, targets, (len(frames),) * len(words), lengths).numpy()
        return np.minimum(found, MOST_LOSS, dtype=float)

    for at, piece in enumerate(pieces):
        if words and piece.is_short:
            mean = np.mean([losses(own) for own in piece.hearings], axis=0)
            shares[at, words] = softmax(-WORD_TRUST * mean)
    return shares
