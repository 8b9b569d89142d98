"""What every kind of speech offers: its feature sets, its design matrix and its shown measures."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.feature_set import FeatureSet, Reader, matrix
from dysgrade.features.outcome import Outcome
from dysgrade.features.recognisers.columns import CTC_SCORES, WHISPER_SCORES, Scores
from dysgrade.studies.settings import EncoderPass, Study


@dataclass(frozen=True)
class Speech(ABC):
    """A kind of speech, as one study measures it. Studies and `assess` both go through this.

    `recordings` are tables with a speaker, a text and a task, in the order of `read`'s rows.
    """

    name: ClassVar[str]  # the study's setting `speech`
    description: ClassVar[str]
    default_study: ClassVar[str]
    needs: ClassVar[str]  # what makes a recording one of this kind, in words
    per_recording: ClassVar[bool]  # the design has a row per recording, or else per speaker
    shows_echo: ClassVar[bool] = False  # it has sudden stops, after which a room is heard
    why_no_reference: ClassVar[str] = ""  # where takes are never set against those of controls

    study: Study
    checkpoints: Mapping[str, Checkpoint]  # by encoder name
    has_controls: bool = False

    @staticmethod
    @abstractmethod
    def prompt_of(text: str, task: str) -> str:
        """What a recording of this kind was asked to hold, or "" for one of another kind."""

    @property
    @abstractmethod
    def spans(self) -> FeatureSet:
        """Where each recording's speech is, and what the rest of it sounds like."""

    @property
    @abstractmethod
    def attempt_inputs(self) -> list[FeatureSet]:
        """The feature sets that `outcomes` reads, each after its own inputs."""

    @abstractmethod
    def outcomes(self, recordings: pd.DataFrame, read: Reader) -> list[Outcome]:
        """What is to be made of each recording. Their `position` is their order in the manifest."""

    def quality(self, recordings: pd.DataFrame, read: Reader) -> np.ndarray:
        """How good each take is by its `design_inputs`, to rank one speaker's without a model."""
        return np.zeros(len(recordings))

    @abstractmethod
    def encoder_pass(self, encoder: EncoderPass) -> FeatureSet:
        """The statistics of this encoder's hidden states."""

    @property
    @abstractmethod
    def design_inputs(self) -> list[FeatureSet]:
        """The feature sets that `design` reads."""

    @abstractmethod
    def design(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        """The columns of the `dysgrade` model. Rows per speaker are in sorted order.

        A column is named "block:group.name". A penalty applies to a block, and a group goes
        missing as one.
        """

    @abstractmethod
    def speaker_measures(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        """The measures that a person reads, a row per speaker. Skewed ones are logarithms."""

    @abstractmethod
    def rate(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        """How fast each speaker is, in one column; in none where that is not measured."""

    def sample(self, takes: pd.DataFrame, most: int, share: float = 1) -> pd.DataFrame:
        """The first few of each speaker's takes that make up rows of the design.

        That is `most` of them and no more than that `share`, or else one of each task.
        """
        if not self.per_recording:
            return takes.groupby(["speaker", "task"]).head(min(most, 1))
        own = takes.groupby("speaker").speaker
        return takes[own.cumcount() < (share * own.transform("size")).clip(upper=most)]

    def acoustics(self, name: str) -> FeatureSet:
        """One of the sets that the setting `acoustics` can name."""
        if name == "tracks":
            settings = self.study.front_end.model_dump(include={"window_s", "undefined_as_zero"})
            function = "dysgrade.features.prompted.tracks.tracks"
            return FeatureSet(name, 3, function, settings, inputs=(self.spans,))
        module = "measures" if name == "voice" else "descriptors"
        return FeatureSet(name, 3, f"dysgrade.features.voice.{module}.{name}")

    def acoustics_among(self, *names: str) -> dict[str, FeatureSet]:
        """Those of these sets that the study computes."""
        return {name: self.acoustics(name) for name in names if name in self.study.acoustics}

    @property
    def states(self) -> FeatureSet | None:
        """The pass whose hidden states the models read: that of the first encoder."""
        return self.encoder_pass(self.study.encoders[0]) if self.study.encoders else None

    @property
    def recognisers(self) -> dict[str, FeatureSet]:
        """The scores against the prompt, by encoder name."""
        return {}

    def declared_scores(self, name: str) -> Scores:
        """The columns of this encoder's recogniser."""
        return WHISPER_SCORES if self.checkpoints[name].is_whisper else CTC_SCORES

    @property
    def without_whisper(self) -> Self:
        """This speech with only the encoders that the published systems and the attempts use."""
        return self._with_encoders(whisper=False)

    @property
    def whisper_alone(self) -> Self:
        return self._with_encoders(whisper=True)

    @property
    def network_inputs(self) -> tuple[FeatureSet, FeatureSet] | None:
        """The tracks and the convolved frames, where the network can hear this study."""
        return None

    @property
    def feature_sets(self) -> list[FeatureSet]:
        """Everything that stages 2 to 4 compute, each set after its inputs."""
        return [
            self.spans,
            *map(self.acoustics, self.study.acoustics),
            *map(self.encoder_pass, self.study.encoders),
            *self.recognisers.values(),
        ]

    def seconds(self, read: Reader) -> pd.Series:
        """How long each recording's speech lasts."""
        spans = pd.DataFrame(read(self.spans, ["tight_start", "tight_end"]))
        return (spans.tight_end - spans.tight_start) / SAMPLE_RATE

    def recogniser_scores(self, read: Reader) -> dict[str, pd.DataFrame]:
        """A row per recording, for each recogniser that gave any scores."""
        tables = {}
        for name, recogniser in self.recognisers.items():
            columns = self.declared_scores(name).columns
            tables[name] = pd.DataFrame(read(recogniser, columns), columns=columns)
        return {name: table for name, table in tables.items() if table.notna().any(axis=None)}

    def hidden_blocks(self, read: Reader, layer_groups: Sequence[str]) -> list[pd.DataFrame]:
        """The design's columns for the states of these groups of layers. Whisper has one group."""
        if (states := self.states) is None:
            return []
        if self.checkpoints[self.study.encoders[0].name].is_whisper:
            layer_groups = ["upper"]
        return [
            pd.DataFrame(matrix(read, states, group)).add_prefix(f"hidden:{group}.")
            for group in layer_groups
        ]

    def _with_encoders(self, whisper: bool) -> Self:
        kept = [e for e in self.study.encoders if self.checkpoints[e.name].is_whisper == whisper]
        return replace(self, study=self.study.model_copy(update={"encoders": tuple(kept)}))

    def _encoder_pass(
        self, encoder: EncoderPass, inputs: tuple[FeatureSet, ...], **settings: object
    ) -> FeatureSet:
        checkpoint = self.checkpoints[encoder.name]
        if checkpoint.is_whisper:
            raise UserError(
                f"The encoder '{encoder.name}' is Whisper, which measures only prompted speech. "
                "Name a wav2vec 2.0, HuBERT or WavLM checkpoint."
            )
        return FeatureSet(
            "encoded",
            4,
            "dysgrade.features.encoders.states.encode",
            {"revision": checkpoint.revision, "precision": encoder.precision, **settings},
            unkeyed={"folder": checkpoint.folder},
            inputs=inputs,
            batched=True,
            releases_gil=True,
            uses_torch=True,
        )
