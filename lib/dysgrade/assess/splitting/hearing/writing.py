"""Whisper's transcript of each piece, as one more hearing of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from dysgrade.assess.splitting.hearing.cutting import samples_of
from dysgrade.assess.splitting.hearing.listening import MARGIN, Ear, Piece
from dysgrade.features.recognisers.ctc import DELIMITER, Alphabet
from dysgrade.progress import progress

AT_ONCE = 24  # pieces
UNHEARD_NATS = -9.0  # what a letter costs that Whisper did not write


def transcribed(audio: np.ndarray, pieces: Sequence[Piece], ear: Ear) -> list[Piece]:
    assert ear.write is not None
    groups = [pieces[first : first + AT_ONCE] for first in range(0, len(pieces), AT_ONCE)]
    found = []
    for group in progress(groups, "transcribing", len(groups), "parts"):
        texts = ear.write([samples_of(audio, p.start, p.end, MARGIN) for p in group])
        for piece, (words, certainty) in zip(group, texts, strict=True):
            spread = _spread(words, certainty, piece.end - piece.start, ear.alphabet)
            hearings = (*piece.hearings, spread) if ear.hears_prompts else (spread,)
            clarity = max(piece.clarity, certainty)
            found.append(replace(piece, hearings=hearings, written=words, clarity=clarity))
    return found


def _spread(words: str, certainty: float, frames: int, alphabet: Alphabet) -> np.ndarray:
    """Log posteriors, with the letters evenly apart between the margins."""
    logits = np.full((frames + 2 * MARGIN, max(alphabet.ids.values()) + 1), UNHEARD_NATS)
    logits[:, alphabet.blank] = 0
    ids = [alphabet.ids[x] for x in words.replace(" ", DELIMITER) if x in alphabet.ids]
    if 0 < len(ids) <= frames:  # more would be invented
        places = MARGIN + (np.arange(len(ids)) + 0.5) * frames // len(ids)
        logits[places.astype(int), ids] = np.log(certainty / (1.01 - certainty))
    return log_softmax(logits, axis=1).astype(np.float32)
