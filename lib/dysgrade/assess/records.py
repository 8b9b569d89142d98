"""What `assess` knows of a take, a visit and a speaker. Each step gives new records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isnan, nan

import numpy as np

from dysgrade.corpora.records import Recording, Speaker, Visit
from dysgrade.features.outcome import Outcome

# Start and end in seconds into the recording, and a label.
Intervals = list[tuple[float, float, str]]

UP, DOWN, WITHIN_ERROR, NOT_COMPARABLE = "up", "down", "within error", "not comparable"
SCORE = "score"  # the model's, among the keys of the measures


@dataclass(frozen=True)
class Transcript:
    """What a recogniser made of a take that has a text."""

    heard: str
    unscored: str  # why it was not scored against its prompt, or ""
    by_word: bool = False  # the prompt's words are scored, and nothing is transcribed


@dataclass(frozen=True)
class Word:
    """One word of a take's prompt."""

    word: str
    start: float  # seconds into the recording; NaN where it was not placed
    end: float
    score: float  # from 0 to 10; NaN where it was not attempted
    marked: bool  # as poorly said
    phones: tuple[tuple[str, float], ...] = ()  # in English, each with its fault from 0 to 1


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
    band_hz: float = nan  # how high its sound reaches, whatever its sample rate
    clipped: float = nan  # the share of its samples
    decay_db: float = nan  # its steepest fall in level, which echo limits
    voiced: bool = False
    measures: Mapping[str, float] = field(default_factory=dict)
    tiers: Mapping[str, Intervals] = field(default_factory=dict)
    transcript: Transcript | None = None
    words: tuple[Word, ...] = ()
    flags: tuple[str, ...] = ()  # what deserves a second look
    # From the model, where it grades take by take.
    distance: float = nan  # from the training speech, as a share of the limit
    score: float = nan
    parts: int = 1  # a passage is graded as this many sentences
    spectrogram: Spectrogram | None = None  # where the report has room

    @property
    def speech_s(self) -> float:
        return self.speech_end_s - self.speech_start_s

    @property
    def offset_s(self) -> float:
        """Where the recording starts in its file."""
        return 0.0 if isnan(self.recording.start) else self.recording.start


@dataclass(frozen=True)
class Grade:
    name: str = ""  # of the median class; empty where there is no grade
    score: float = nan  # a model that is not told from chance gives this and its interval alone
    low: float = nan
    high: float = nan
    probabilities: Mapping[str, float] = field(default_factory=dict)  # by class
    classes: tuple[str, ...] = ()  # those that the interval reaches, in the model's order

    @property
    def in_words(self) -> str:
        """The class, or those that the interval spans."""
        if len(self.classes) > 2:
            return f"{self.classes[0]} to {self.classes[-1]}"
        return " or ".join(self.classes)


@dataclass(frozen=True)
class Verdict:
    grade: Grade = Grade()
    reason: str = ""  # why there is no grade
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class AssessedVisit:
    visit: Visit
    takes: tuple[Take, ...]  # sorted by ID, with those that are left out
    measures: Mapping[str, float]  # skewed ones are logarithms
    verdict: Verdict
    language: str  # of the prompts that `measures` and `verdict` rest on
    values: Mapping[str, float] = field(default_factory=dict)  # the defined measures, in units
    notes: tuple[str, ...] = ()

    @property
    def counted(self) -> list[Take]:
        """The takes that `measures` rest on."""
        return [
            take
            for take in self.takes
            if not take.reason and (take.recording.task or take.recording.language == self.language)
        ]

    @property
    def words(self) -> list[Word]:
        return [word for take in self.counted for word in take.words]


@dataclass(frozen=True)
class Change:
    """Of one measure, between two of a speaker's visits."""

    measure: str
    earlier: int  # positions among the speaker's visits
    later: int
    before: float
    after: float
    low: float = nan  # an `after` between these two is within error
    high: float = nan
    reason: str = ""  # why the two values cannot be compared

    @property
    def detectable(self) -> float:
        """The smallest change that would count, in the direction that the value went."""
        return self.high - self.before if self.after > self.before else self.before - self.low

    @property
    def verdict(self) -> str:
        if self.reason:
            return NOT_COMPARABLE
        return UP if self.after > self.high else DOWN if self.after < self.low else WITHIN_ERROR


@dataclass(frozen=True)
class AssessedSpeaker:
    speaker: Speaker
    visits: tuple[AssessedVisit, ...]  # the earliest first
    changes: tuple[Change, ...] = ()
