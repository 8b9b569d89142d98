"""What `assess` knows of a take and of a speaker. Each step gives new records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

import numpy as np

from dysgrade.corpora.records import Recording, Speaker
from dysgrade.features.outcome import Outcome

# Start and end in seconds into the recording, and a label.
Intervals = list[tuple[float, float, str]]


@dataclass(frozen=True)
class Transcript:
    """What a recogniser made of a take that has a text."""

    heard: str
    unscored: str  # why it was not scored against its prompt, or ""
    letters: tuple[tuple[str, float], ...] = ()  # the prompt's, each with its posterior
    by_word: bool = False  # nothing is transcribed, and a letter has its word's score


@dataclass(frozen=True)
class Word:
    """One word of a take's prompt."""

    word: str
    start: float  # seconds into the recording; NaN where it was not placed
    end: float
    score: float
    marked: bool  # as poorly said


@dataclass(frozen=True, eq=False)
class Spectrogram:
    darkness: np.ndarray  # (frequency from 0 to 8 kHz, time), from 0 to 255
    start_s: float  # into the recording
    seconds: float
    pitch_s: np.ndarray  # from `start_s`
    pitch_hz: np.ndarray  # NaN where unvoiced


@dataclass(frozen=True)
class Take:
    """One recording, with all that has been found in it so far."""

    recording: Recording
    reason: str = ""  # why it is left out, and so counts in nothing
    rate_hz: float = nan
    duration_s: float = nan
    outcome: Outcome = Outcome()  # noqa: RUF009 (it is frozen)
    # From measuring. Times are in seconds into the recording.
    speech_start_s: float = nan
    speech_end_s: float = nan
    snr_db: float = nan
    voiced: bool = False
    measures: Mapping[str, float] = field(default_factory=dict)
    tiers: Mapping[str, Intervals] = field(default_factory=dict)
    transcript: Transcript | None = None
    words: tuple[Word, ...] = ()
    flags: tuple[str, ...] = ()  # what deserves a second look
    # From the model, where it grades take by take.
    distance: float = nan  # from the training speech, as a share of the limit
    score: float = nan
    spectrogram: Spectrogram | None = None  # where the report has room

    @property
    def speech_s(self) -> float:
        return self.speech_end_s - self.speech_start_s


@dataclass(frozen=True)
class Grade:
    name: str = ""  # of a class; empty, like all the rest, where there is no grade
    score: float = nan
    low: float = nan
    high: float = nan
    probabilities: Mapping[str, float] = field(default_factory=dict)  # by class


@dataclass(frozen=True)
class Verdict:
    grade: Grade = Grade()
    reason: str = ""  # why there is no grade
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class AssessedSpeaker:
    speaker: Speaker
    takes: tuple[Take, ...]  # sorted by ID, with those that are left out
    measures: Mapping[str, float]  # skewed ones are logarithms
    verdict: Verdict
