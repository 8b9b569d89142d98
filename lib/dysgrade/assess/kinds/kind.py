"""What `assess` needs of a kind of speech: to inspect its takes, and to put them to a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from dysgrade.assess.norms.conditions import CLIPPED_SHARE
from dysgrade.assess.records import Take
from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.copies import CONDITIONS
from dysgrade.features.feature_set import Reader
from dysgrade.features.speech import Speech
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.settings import EncoderPass


@dataclass(frozen=True)
class Kind[S: Speech](ABC):
    """The defaults suit a kind whose design has one row for all of a speaker's takes."""

    speech_type: ClassVar[type[Speech]]
    sound: ClassVar[str]  # what a `voiced` take holds, in a word

    speech: S

    @staticmethod
    @abstractmethod
    def graded_tasks(model: Model) -> Sequence[str]:
        """The tasks that a model of this kind grades. That of a prompt is ""."""

    @staticmethod
    def untrained_form(model: Model, take: Take) -> str:
        """What a take of the model's tasks holds, if the model was trained on no such speech."""
        return ""

    @staticmethod
    def recognises(encoder: EncoderPass, language: str) -> bool:
        """Whether the encoder's recogniser has something to say of such takes."""
        return False

    def inspect(self, takes: Sequence[Take], read: Reader) -> list[Take]:
        """The takes with their speech spans, measures, tiers and flags."""
        located = map(
            _with_span, takes, read(self.speech.spans, None), read(CONDITIONS, None), strict=True
        )
        return [
            replace(take, flags=(*take.flags, "clipped")) if take.clipped > CLIPPED_SHARE else take
            for take in self._describe(list(located), read)
        ]

    @abstractmethod
    def _describe(self, takes: Sequence[Take], read: Reader) -> list[Take]:
        """The takes, which have their spans, with all that only this kind can say of them."""

    def design(
        self, model: Model, takes: Sequence[Take], clips: Sequence[Clip], read: Reader
    ) -> tuple[pd.DataFrame, list[Take]]:
        """What the model reads of the inspected takes, and the takes with their `parts`."""
        return self.speech.design(table_of(takes), read), list(takes)

    def refusal(self, model: Model, takes: Sequence[Take]) -> str:
        """Why the model cannot grade these takes of its own tasks, or ""."""
        return "" if any(take.voiced for take in takes) else f"no {self.sound} was found"

    def lenience(self, model: Model, takes: Sequence[Take]) -> np.ndarray | float:
        """The factor on the limit of distance, for each row of the design."""
        return 1.0

    def graded_rows(self, model: Model, takes: Sequence[Take], scores: np.ndarray) -> np.ndarray:
        """The rows of the design whose mean is graded, given the score of each."""
        return np.arange(len(scores))

    def with_distances(self, takes: Sequence[Take], distances: np.ndarray) -> list[Take]:
        """The takes, each with the distance of its row in the design, if it has one."""
        return list(takes)

    def with_scores(self, takes: Sequence[Take], scores: np.ndarray) -> list[Take]:
        """The takes, each with the score of its row in the design, if it has one."""
        return list(takes)

    def notes(self, model: Model, takes: Sequence[Take]) -> Iterator[str]:
        """Cautions on the grade that these takes give."""
        yield from ()


def table_of(takes: Sequence[Take]) -> pd.DataFrame:
    """The takes as the `recordings` that a `Speech` reads."""
    return pd.DataFrame([vars(t.recording) | {"attempted": t.outcome.attempted} for t in takes])


def named(tasks: Collection[str]) -> str:
    """The tasks as a person reads them."""
    return ", ".join(f"/{task}/" if task else "prompted speech" for task in tasks)


def _with_span(take: Take, spans: Row, conditions: Row) -> Take:
    offset = take.outcome.part[0] if take.outcome.part else 0
    start, end = ((offset + spans[edge]) / SAMPLE_RATE for edge in ("tight_start", "tight_end"))
    cuts = [(c.start / SAMPLE_RATE, c.end / SAMPLE_RATE, str(c.what)) for c in take.outcome.cuts]
    found = [] if spans["fallback"] else [(start, end, take.recording.task or "speech")]
    return replace(
        take,
        speech_start_s=start,
        speech_end_s=end,
        snr_db=spans["snr_db"],
        band_hz=conditions["bandwidth_hz"],
        decay_db=conditions["decay_db"],
        clipped=spans["clipped"],
        tiers={"speech": found} | ({"cut": cuts} if cuts else {}),
    )
