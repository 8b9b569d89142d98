"""What every reader returns: speakers, who have visits, which have recordings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any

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
    visit: str = ""  # the name of its `Visit`
    language: str = ""  # where its own row states one


@dataclass(frozen=True)
class Visit:
    """One occasion on which a speaker was recorded, and how they were then."""

    label: str = ""  # empty: unlabelled
    score: float = nan
    age: float = nan
    recordings: tuple[Recording, ...] = ()
    site: str = ""  # where it was recorded; empty: not known
    name: str = ""  # an ISO date or a name; empty where the corpus has no visits
    date: str = ""  # ISO, where its name or a column beside it gives one


@dataclass(frozen=True)
class Speaker:
    speaker: str
    visits: tuple[Visit, ...] = (Visit(),)  # the earliest first
    control: bool = False  # a reference; never trained on or tested
    sex: str = ""  # "f", "m" or empty
    split: str = ""  # "train", "validation" or "test", where the corpus has an official split

    @property
    def visit(self) -> Visit:
        """Their one visit, in a corpus that gives nobody several."""
        (visit,) = self.visits
        return visit

    @property
    def keyed_visits(self) -> dict[str, Visit]:
        """Their visits, under the keys of a study's rows. The keys sort in the visits' order."""
        if len(self.visits) == 1:
            return {self.speaker: self.visit}
        keys = [visit_title(self.speaker, visit.name) for visit in self.visits]
        if keys != sorted(keys):
            digits = len(str(len(keys)))
            numbered = (f"{n:0{digits}}: {visit.name}" for n, visit in enumerate(self.visits, 1))
            keys = [visit_title(self.speaker, name) for name in numbered]
        return dict(zip(keys, self.visits, strict=True))


@dataclass(frozen=True)
class Exclusion:
    path: Path
    reason: str  # holds no absolute path
    speaker: str = ""
    visit: str = ""


@dataclass(frozen=True)
class Corpus:
    root: Path  # paths in results are written relative to it
    speakers: tuple[Speaker, ...]
    exclusions: tuple[Exclusion, ...] = ()
    classes: tuple[str, ...] = ()  # their order, where the corpus defines one
    notes: tuple[str, ...] = ()  # facts for the user, such as rows left to another study
    language: str = ""  # where the corpus states it
    # Features published with the corpus: one row per speaker, indexed by speaker.
    features: pd.DataFrame | None = field(default=None, compare=False)

    @cached_property
    def recordings(self) -> tuple[Recording, ...]:
        """The recordings of every visit, speaker by speaker."""
        visits = (visit for speaker in self.speakers for visit in speaker.visits)
        return tuple(recording for visit in visits for recording in visit.recordings)


def with_recordings(
    speakers: Iterable[Speaker], recordings: Iterable[Recording]
) -> tuple[Speaker, ...]:
    """The speakers, each visit with just its own of these recordings."""
    speakers = tuple(speakers)
    own: dict[tuple[str, str], list[Recording]] = {
        (speaker.speaker, visit.name): [] for speaker in speakers for visit in speaker.visits
    }
    for recording in recordings:
        own[recording.speaker, recording.visit].append(recording)

    def filled(speaker: Speaker) -> tuple[Visit, ...]:
        return tuple(
            replace(v, recordings=tuple(own[speaker.speaker, v.name])) for v in speaker.visits
        )

    return tuple(replace(speaker, visits=filled(speaker)) for speaker in speakers)


def visit_title(speaker: str, visit: str) -> str:
    """A speaker at a visit, as messages name them."""
    return f"{speaker} ({visit})" if visit else speaker


def speaker_row(speaker: Speaker, visit: Visit | None = None) -> dict[str, Any]:
    """A speaker joined with a visit, by default their only one, as a row of a table."""
    visit = visit or speaker.visit
    return {
        "speaker": speaker.speaker,
        "label": visit.label,
        "score": visit.score,
        "control": speaker.control,
        "age": visit.age,
        "sex": speaker.sex,
        "split": speaker.split,
        "site": visit.site,
    }
