"""A long recording as a row of pieces between pauses, each with its voice and its letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dysgrade.assess.splitting.cutting import samples_of, spans_of
from dysgrade.audio.clip import Row
from dysgrade.audio.spectra import decibels
from dysgrade.features.prompted.attempts.pieces import (
    FRAME_S,
    mel_frames,
)
from dysgrade.features.prompted.attempts.voices import voices_of
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.progress import progress

MARGIN = 5  # frames, heard on both sides of a piece: half of the shortest pause
PIECES_AT_ONCE = 16
LEAST_VOICE_S, WHISPER_S, WHISPER_DB = 0.1, 0.3, 10.0

Encode = Callable[[Sequence[np.ndarray]], list[Row]]


@dataclass(frozen=True)
class Ear:
    """A recogniser: what it makes of some waves, and its letters."""

    encode: Encode
    alphabet: Alphabet


@dataclass(frozen=True)
class Piece:
    start: int  # frames
    end: int
    level: float  # dB
    voiced_s: float
    semitones: float  # the median; NaN without voice
    timbre: np.ndarray = field(repr=False)
    # The rest needs a recogniser.
    states: np.ndarray | None = field(default=None, repr=False)
    log_posteriors: np.ndarray | None = field(default=None, repr=False)  # with the margins
    heard: str = ""
    clarity: float = 0.0  # the mean certainty of the heard letters

    @property
    def seconds(self) -> float:
        return (self.end - self.start) * FRAME_S

    @property
    def letters(self) -> int:
        return sum(map(str.isalpha, self.heard))


def listen(audio: np.ndarray, ear: Ear | None, with_vowels: bool) -> list[Piece]:
    """The speech, in order. Each is heard alone, so a loud voice does not drown a soft one."""
    spans = spans_of(audio, with_vowels)
    groups = [spans[at : at + PIECES_AT_ONCE] for at in range(0, len(spans), PIECES_AT_ONCE)]
    pieces = []
    for group in progress(groups, "listening", len(groups), "parts"):
        own = [_piece(audio, start, end) for start, end in group]
        if ear:
            rows = ear.encode([samples_of(audio, start, end, MARGIN) for start, end in group])
            own = [_heard(piece, row, ear.alphabet) for piece, row in zip(own, rows, strict=True)]
        pieces += own
    usual = np.median([piece.level for piece in pieces] or [0])
    return [piece for piece in pieces if _is_speech(piece, usual)]


def _piece(audio: np.ndarray, start: int, end: int) -> Piece:
    wave = samples_of(audio, start, end)
    power = mel_frames(wave)
    voices, loudness = voices_of(wave, power, None), power.sum(axis=1)
    tones = voices.semitones[np.isfinite(voices.semitones)]
    return Piece(
        start,
        end,
        level=float(decibels(loudness.max())),
        voiced_s=len(tones) * FRAME_S,
        semitones=float(np.median(tones)) if len(tones) else np.nan,
        timbre=voices.cepstra[loudness >= loudness.max() / 10].mean(axis=0),
    )


def _is_speech(piece: Piece, usual_level: float) -> bool:
    """A breath or a knock has no letters and no voice, and is briefer or softer than a whisper."""
    whispered = piece.seconds >= WHISPER_S and piece.level > usual_level - WHISPER_DB
    return bool(piece.letters or piece.voiced_s >= LEAST_VOICE_S or whispered)


def _heard(piece: Piece, row: Row, alphabet: Alphabet) -> Piece:
    posteriors = row["log_posteriors"]
    best = posteriors.argmax(axis=1)
    is_letter = np.isin(best, [index for token, index in alphabet.ids.items() if token.isalnum()])
    return replace(
        piece,
        states=np.split(row["early"], 2)[0],  # the first layers' mean tells most of the voice
        log_posteriors=posteriors,
        heard=" ".join(alphabet.transcribe(best).split()),
        clarity=float(np.exp(posteriors[is_letter].max(axis=1)).mean()) if is_letter.any() else 0.0,
    )
