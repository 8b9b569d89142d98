"""Whisper's transcripts of a take's pieces, laid out as a CTC recogniser's posteriors would be.

The rules that find an attempt then need to know nothing of which recogniser heard it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dysgrade.features.prompted.attempts.finding import UNHEARD_NATS
from dysgrade.features.prompted.attempts.matching import unaccented
from dysgrade.features.recognisers.ctc import DELIMITER, Alphabet
from dysgrade.features.recognisers.prompts import spoken_form

# Whisper drops words that it cannot make out. So the end of a piece counts as sound that was not
# heard if its letters would each take more frames than this, or are less certain than this.
SLOWEST_FRAMES, SURE = 7, 0.8
NEAR_MISS_NATS = 0.01  # for the same letter with another accent
IDEOGRAPHS = re.compile("([\u3040-\u30ff\u3400-\u9fff])")  # and kana


@dataclass(frozen=True)
class Heard:
    frames: np.ndarray  # of the piece's sound
    words: str  # as `in_words` gives them
    certainty: float


def in_words(text: str, language: str) -> str:
    """The spoken form. Where no spaces part the words, each character stands for one."""
    return spoken_form(IDEOGRAPHS.sub(r" \1 ", text), language)


def as_posteriors(heard: Sequence[Heard], prompt: str, frames: int) -> tuple[Alphabet, np.ndarray]:
    """An alphabet of the prompt's letters and those heard, and a row for each frame."""
    letters = sorted(set(prompt).union(*(each.words for each in heard)) - {" "})
    symbols = ["<blank>", DELIMITER, *letters]
    alphabet = Alphabet({symbol: index for index, symbol in enumerate(symbols)}, blank=0)
    plain = np.array(list(map(unaccented, symbols)))
    logs = np.full((frames, len(symbols)), UNHEARD_NATS, np.float32)
    logs[:, alphabet.blank] = 0
    for piece in heard:
        spelled = alphabet.spell(piece.words) if piece.words else []
        if len(spelled) > len(piece.frames):  # nobody speaks so fast
            continue
        vouched = len(piece.frames) * min(1, piece.certainty / SURE)
        taken = np.clip(vouched, len(spelled), SLOWEST_FRAMES * len(spelled))
        places = np.linspace(0, taken - 1, len(spelled)).round().astype(int)
        # A token spells several letters, so it is less certain than each of them.
        log = np.log(max(piece.certainty, 1e-6)) / 2
        for frame, symbol in zip(piece.frames[places], spelled, strict=True):
            logs[frame] = np.where(plain == plain[symbol], log - NEAR_MISS_NATS, UNHEARD_NATS)
            logs[frame, symbol] = log
    return alphabet, logs
