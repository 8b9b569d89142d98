"""What a recording of a vowel or a train holds: its attempts, and what was left out."""

from dataclasses import dataclass
from enum import StrEnum
from math import nan

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.outcome import Cut

Span = tuple[int, int]  # samples
MARGIN = SAMPLE_RATE // 2  # samples of quiet kept around an attempt, as in a clean recording
CLEARANCE = SAMPLE_RATE // 10  # samples kept away from another sound's faint edge


class Other(StrEnum):
    """What a sound that is not measured seems to be."""

    NOISE = "a breath, a cough or a noise"
    FALSE_START = "a false start"
    SPEECH = "speech"
    VOWEL = "another vowel"
    VOICE = "another voice"


class Lack(StrEnum):
    """Why a recording holds no attempt."""

    HUM = "only mains hum was found"
    ROOM = "only background noise was found"
    NOISE = "only a cough or a brief noise was found"
    SPEECH = "only ordinary speech was found"
    VOWEL = "the vowel is plainly /i/"


@dataclass(frozen=True)
class TakeContents:
    attempts: tuple[Span, ...] = ()
    cuts: tuple[Cut, ...] = ()
    lack: Lack | None = None  # given exactly when there is no attempt
    background_db: float = nan  # under full scale; NaN where the recording has no quiet stretch
    hum_hz: int = 0  # of the mains, where its hum is taken out

    def with_margins(self, attempt: Span, length: int) -> Span:
        """An attempt's span, widened into the quiet on either side."""
        start, end = attempt
        sounds = [*self.attempts, *((cut.start, cut.end) for cut in self.cuts)]
        before = [min(start, b + CLEARANCE) for _, b in sounds if b <= start]
        after = [max(end, a - CLEARANCE) for a, _ in sounds if a >= end]
        return max(0, start - MARGIN, *before), min(length, end + MARGIN, *after)

    def as_row(self) -> Row:
        """Columns that a store can hold."""
        return {
            "attempts": np.array(self.attempts, int).reshape(-1, 2),
            "cuts": np.array([(cut.start, cut.end) for cut in self.cuts], int).reshape(-1, 2),
            "cut_kinds": " ".join(Other(cut.what).name for cut in self.cuts),
            "lack": self.lack.name if self.lack else "",
            "background_db": self.background_db,
            "hum_hz": self.hum_hz,
        }

    @classmethod
    def from_row(cls, row: Row) -> TakeContents:
        cuts = zip(row["cuts"].tolist(), row["cut_kinds"].split(), strict=True)
        return cls(
            tuple(map(tuple, row["attempts"].tolist())),
            tuple(Cut(start, end, Other[kind]) for (start, end), kind in cuts),
            Lack[row["lack"]] if row["lack"] else None,
            row["background_db"],
            row["hum_hz"],
        )


class Doubt(StrEnum):
    """Why a measure of an attempt is left empty."""

    BACKGROUND = "the background noise would set the value"
    BAND = "the recording's sound does not reach 5 kHz"
    BIT_RATE = "the low bit rate would set the value"
    CUT_OFF = "the recording does not hold the vowel's start and end"
    JUMPS = "the track jumps between resonances"
    PITCH = "the pitch is outside the measure's range"
    PULSES = "the voice is a creak with no steady period"


def doubts_as_text(doubts: dict[str, Doubt]) -> str:
    """One column that a store can hold."""
    return " ".join(f"{key}={doubt.name}" for key, doubt in doubts.items())


def doubts_of(voice: Row) -> dict[str, Doubt]:
    """The reason for each measure that a `voice` row withholds."""
    pairs = (pair.split("=") for pair in voice["doubts"].split())
    return {key: Doubt[name] for key, name in pairs}
