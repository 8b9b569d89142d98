"""What every reader returns."""

from dataclasses import dataclass, field
from math import nan
from pathlib import Path

import pandas as pd

# A generator leaves this file, holding its settings, at the top of its corpus.
GENERATED_MARKER = "GENERATED.json"


@dataclass(frozen=True)
class Recording:
    recording: str  # unique, stable when the corpus moves or is re-encoded; no absolute path
    path: Path
    speaker: str
    text: str = ""  # prompted speech has a text,
    task: str = ""  # and a vowel or syllable train has one of settings.TASKS
    prompt: str = ""  # equal where speakers say the same thing; defaults to the folded text
    start: float = nan  # seconds into the file
    end: float = nan
    score: float = nan  # a rating of this very recording, where listeners gave one
    take: str = ""  # shared by simultaneous recordings from several microphones


@dataclass(frozen=True)
class Speaker:
    speaker: str
    label: str = ""  # empty: unlabelled
    score: float = nan
    control: bool = False  # a reference; never trained on or tested
    age: float = nan
    sex: str = ""  # "f", "m" or empty
    split: str = ""  # "train", "validation" or "test", where the corpus has an official split


@dataclass(frozen=True)
class Exclusion:
    path: Path
    reason: str  # holds no absolute path
    speaker: str = ""


@dataclass(frozen=True)
class Corpus:
    root: Path  # paths in results are written relative to it
    recordings: tuple[Recording, ...]
    speakers: tuple[Speaker, ...]
    exclusions: tuple[Exclusion, ...] = ()
    classes: tuple[str, ...] = ()  # their order, where the corpus defines one
    notes: tuple[str, ...] = ()  # facts for the user, such as rows left to another study
    language: str = ""  # where the corpus states it
    # Features published with the corpus: one row per speaker, indexed by speaker.
    features: pd.DataFrame | None = field(default=None, compare=False)
