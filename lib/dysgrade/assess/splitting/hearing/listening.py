"""A long recording as a row of pieces between pauses, each with its voice and its letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dysgrade.assess.splitting.hearing.cutting import BLOCK, samples_of, spans_of
from dysgrade.audio.spectra import decibels
from dysgrade.audio.suppression import noise_spectrum, without_room
from dysgrade.corpora.synthetic.impairment import stretch
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.prompted.attempts.voices import voices_of
from dysgrade.features.prompted.pieces import FRAME_S, mel_frames
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.progress import progress

MARGIN = 5  # frames, heard on both sides of a piece: half of the shortest pause
HEARD_ALONE, HEARD_TOGETHER = 100, 500  # frames: of a piece, and of a row of shorter ones
COURSE_PARTS, FEWEST_COMPARED = 3, 4
LEAST_VOICE_S, WHISPER_S, WHISPER_DB = 0.1, 0.3, 10.0
FAINT_DB = 20.0


@dataclass(frozen=True)
class Ear:
    """A recogniser and its letters."""

    # For each frame of a wave: the log posteriors, and early and middle states.
    hear: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
    alphabet: Alphabet
    # In a language that it did not learn: each wave's words by Whisper, and how certain they are.
    write: Callable[[Sequence[np.ndarray]], list[tuple[str, float]]] | None = None
    hears_prompts: bool = True  # or they are in another script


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
    # The log posteriors, with the margins, of each time that it was heard.
    hearings: tuple[np.ndarray, ...] = field(default=(), repr=False)
    heard: str = ""
    clarity: float = 0.0  # the mean certainty of the heard letters
    course: np.ndarray | None = field(default=None, repr=False)  # the states, part by part
    written: str = ""  # by Whisper

    @property
    def seconds(self) -> float:
        return (self.end - self.start) * FRAME_S

    @property
    def is_short(self) -> bool:
        return self.end - self.start < HEARD_ALONE

    @property
    def words(self) -> str:
        return self.written or self.heard

    @property
    def letters(self) -> int:
        return sum(map(str.isalpha, self.heard))


def listen(audio: np.ndarray, ear: Ear | None, with_vowels: bool) -> list[Piece]:
    """The speech, in order."""
    pieces = [_piece(audio, start, end) for start, end in spans_of(audio, with_vowels)]
    usual = np.median([piece.level for piece in pieces] or [0])
    pieces = [p for p in pieces if p.level > usual - FAINT_DB or p.voiced_s >= LEAST_VOICE_S]
    if ear:
        short = [index for index, piece in enumerate(pieces) if piece.is_short]
        alone = [[index] for index, piece in enumerate(pieces) if not piece.is_short]
        pieces = _heard(audio, pieces, _rows(pieces, short, 1.0) + alone, ear, 1.0)
    return [piece for piece in pieces if _is_speech(piece, usual)]


def heard_again(
    audio: np.ndarray, pieces: Sequence[Piece], chosen: Sequence[int], ear: Ear, haste: float
) -> list[Piece]:
    """All the pieces, after the ear has heard the chosen ones alone, `haste` times as fast."""
    return _heard(audio, pieces, _rows(pieces, chosen, haste), ear, haste)


def _heard(
    audio: np.ndarray, pieces: Sequence[Piece], rows: list[list[int]], ear: Ear, haste: float
) -> list[Piece]:
    blocks = np.array_split(audio, len(audio) // FRAME_HOP // BLOCK + 1)
    noises, result = [noise_spectrum(block) for block in blocks], list(pieces)
    for row in progress(rows, "listening", len(rows), "parts"):
        waves = [_wave(audio, pieces[index], noises, haste) for index in row]
        joints = np.cumsum([len(wave) for wave in waves[:-1]], dtype=int) // FRAME_HOP
        parts = (np.split(frames, joints) for frames in ear.hear(np.concatenate(waves)))
        for index, *own in zip(row, *parts, strict=True):
            result[index] = _with_letters(pieces[index], ear.alphabet, *own)
    return result


def likeness_to_previous(pieces: Sequence[Piece], own: np.ndarray) -> np.ndarray:
    """How like the last of the `own` pieces each short one sounds, which shows a repeat.

    It is about 0 for two different words and 1 for the same, and NaN where it is not known.
    """
    likeness = np.full(len(pieces), np.nan)
    known = [i for i, p in enumerate(pieces) if own[i] and p.is_short and p.course is not None]
    if len(known) >= FEWEST_COMPARED:
        courses = np.array([pieces[index].course for index in known])
        courses -= courses.mean(axis=0)
        courses /= np.linalg.norm(courses, axis=1, keepdims=True) + 1e-12
        # Taking out their mean makes a few pieces unlike each other.
        likeness[known[1:]] = (courses[1:] * courses[:-1]).sum(axis=1) + 1 / (len(known) - 1)
    return likeness


def _rows(pieces: Sequence[Piece], chosen: Sequence[int], haste: float) -> list[list[int]]:
    """The recogniser learnt on sentences, and makes out a word far better among others."""
    lengths = np.array([pieces[index].end - pieces[index].start + 2 * MARGIN for index in chosen])
    middles = (np.cumsum(lengths) - lengths / 2) / max(1, lengths.sum())
    places = np.floor(middles * np.ceil(lengths.sum() / haste / HEARD_TOGETHER))
    return [np.array(chosen)[places == place].tolist() for place in np.unique(places)]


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


def _wave(
    audio: np.ndarray, piece: Piece, noises: Sequence[np.ndarray], haste: float
) -> np.ndarray:
    """What the ear is given. `noises` are the spectra of the recording's blocks."""
    wave = samples_of(audio, piece.start, piece.end, MARGIN)
    if not (piece.is_short or piece.hearings):  # a held vowel would be taken for its own echo
        return wave
    wave = without_room(wave, noises[piece.start * FRAME_HOP * len(noises) // len(audio)])
    wave = stretch(wave, 1 / haste) if haste > 1 else wave
    return wave / (wave.std() + 1e-12)  # so a loud voice does not drown a soft one


def _with_letters(
    piece: Piece, alphabet: Alphabet, posteriors: np.ndarray, early: np.ndarray, middle: np.ndarray
) -> Piece:
    best = posteriors.argmax(axis=1)
    is_letter = np.isin(best, [index for token, index in alphabet.ids.items() if token.isalnum()])
    clarity = float(np.exp(posteriors[is_letter].max(axis=1)).mean()) if is_letter.any() else 0.0
    return replace(
        piece,
        states=early.mean(axis=0),
        course=np.hstack([part.mean(axis=0) for part in np.array_split(middle, COURSE_PARTS)]),
        hearings=(*piece.hearings, posteriors),
        heard=" ".join(alphabet.transcribe(best).split()),
        clarity=max(clarity, piece.clarity) if piece.written else clarity,
    )
