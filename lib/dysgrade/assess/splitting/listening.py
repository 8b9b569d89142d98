"""A long recording as a row of pieces between pauses, each with its voice and its letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, percentile_filter

from dysgrade.audio.clip import Row
from dysgrade.audio.spectra import decibels
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.prompted.attempts.pieces import (
    FRAME_S,
    RANGE_DB,
    RISE_DB,
    RUMBLE_BANDS,
    SHORTEST_FRAMES,
    mel_frames,
    pieces_of,
)
from dysgrade.features.prompted.attempts.voices import voices_of
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.progress import progress

# Lengths are in the encoder's frames of 20 ms.
BLOCK = 3_000  # analysed at once, which bounds the memory
BACKGROUND_REACH, PEAK_REACH = 3_000, 25
BACKGROUND_STEP, BACKGROUND_PERCENTILE = 5, 3
LONGEST_PIECE = 1_500
MARGIN = 5  # heard on both sides of a piece; no more than half of the shortest pause
PIECES_AT_ONCE = 16
# The first mel band of each register, and how much weaker it may be, as a fricative is.
REGISTERS, WEAKER_DB = (RUMBLE_BANDS, 14, 26), np.array([0, 7, 12])
LEAST_RANGE_DB = 6.0  # where all pauses are digital silence, the background is not known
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


def listen(audio: np.ndarray, ear: Ear | None) -> list[Piece]:
    """The speech, in order. Each is heard alone, so a loud voice does not drown a soft one."""
    registers = _levels(audio)
    levels = registers.max(axis=1)
    spans = [part for span in pieces_of(_sounding(registers)) for part in _shortened(levels, *span)]
    groups = [spans[at : at + PIECES_AT_ONCE] for at in range(0, len(spans), PIECES_AT_ONCE)]
    pieces = []
    for group in progress(groups, "listening", len(groups), "parts"):
        own = [_piece(audio, levels, start, end) for start, end in group]
        if ear:
            rows = ear.encode([samples_of(audio, start, end, MARGIN) for start, end in group])
            own = [_heard(piece, row, ear.alphabet) for piece, row in zip(own, rows, strict=True)]
        pieces += own
    usual = np.median([piece.level for piece in pieces] or [0])
    return [piece for piece in pieces if _is_speech(piece, usual)]


def samples_of(audio: np.ndarray, start: int, end: int, margin: int = 0) -> np.ndarray:
    return audio[max(0, start - margin) * FRAME_HOP : (end + margin) * FRAME_HOP]


def _levels(audio: np.ndarray) -> np.ndarray:
    """(frames, registers), in dB."""
    blocks = (samples_of(audio, at, at + BLOCK) for at in range(0, len(audio) // FRAME_HOP, BLOCK))
    power = np.concatenate([np.add.reduceat(mel_frames(b), REGISTERS, axis=1) for b in blocks])
    return median_filter(decibels(power), (SHORTEST_FRAMES, 1), mode="mirror")


def _sounding(levels: np.ndarray) -> np.ndarray:
    """As in a single take, but the background and the loudest sound are those nearby."""
    # Digital silence is no background.
    recorded = np.where(levels > decibels(np.zeros(1)), levels, np.inf)[::BACKGROUND_STEP]
    reach = min(len(recorded), BACKGROUND_REACH // BACKGROUND_STEP)
    background = np.column_stack(
        [percentile_filter(x, BACKGROUND_PERCENTILE, reach) for x in recorded.T]
    )
    peak = maximum_filter1d(levels.max(axis=1), 2 * PEAK_REACH + 1)
    floor = background.repeat(BACKGROUND_STEP, axis=0)[: len(levels)] + RISE_DB
    if np.isinf(recorded).mean() > BACKGROUND_PERCENTILE / 100:
        floor = np.minimum(floor, levels.max() - LEAST_RANGE_DB)
    return (levels > np.maximum(floor, peak[:, None] - RANGE_DB - WEAKER_DB)).any(axis=1)


def _shortened(levels: np.ndarray, start: int, end: int) -> list[tuple[int, int]]:
    """Sound without any pause is cut at its quietest moments."""
    cuts = [int(start)]
    while end - cuts[-1] > LONGEST_PIECE:
        first = cuts[-1] + LONGEST_PIECE // 3
        cuts.append(first + int(levels[first : first + LONGEST_PIECE // 2].argmin()))
    return list(zip(cuts, [*cuts[1:], int(end)], strict=True))


def _piece(audio: np.ndarray, levels: np.ndarray, start: int, end: int) -> Piece:
    wave = samples_of(audio, start, end)
    power = mel_frames(wave)
    voices, loudness = voices_of(wave, power, None), power.sum(axis=1)
    tones = voices.semitones[np.isfinite(voices.semitones)]
    return Piece(
        start,
        end,
        level=float(levels[start:end].max()),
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
