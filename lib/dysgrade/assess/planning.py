"""Choose how each kind of speech is measured: only what the report shows and the grade reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dysgrade.assess.kinds.catalogue import ASSESSED_KINDS
from dysgrade.assess.kinds.kind import Kind
from dysgrade.corpora.records import Recording
from dysgrade.features.encoders.matching import find_copy
from dysgrade.features.kinds import kind_of
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.loading import load_study


@dataclass(frozen=True)
class Plan:
    """How one kind of speech is measured."""

    kind: Kind[Any]
    model: Model | None  # where it can grade this kind, in this language

    def covers(self, recording: Recording) -> bool:
        """Whether the recording is of this kind."""
        return kind_of(recording.text, recording.task) is self.kind.speech_type


def plans_for(
    recordings: Iterable[Recording],
    model: Model | None,
    language: str,
    checkpoint: str | Path | None,
) -> list[Plan]:
    """A plan for each kind of speech among the recordings."""
    names = {kind.name for r in recordings if (kind := kind_of(r.text, r.task))}
    models: dict[str, Model] = {model.features.speech: model} if model else {}
    return [
        _plan(ASSESSED_KINDS[name], models.get(name), language, checkpoint)
        for name in sorted(names)
    ]


def _plan(
    kind: type[Kind[Any]], model: Model | None, language: str, checkpoint: str | Path | None
) -> Plan:
    study = model.features.study() if model else load_study(kind.speech_type.default_study)
    grading = model if study.language == language else None
    blocks = grading.blocks if grading else set()
    encoders = tuple(
        encoder
        for index, encoder in enumerate(study.encoders)
        if (index == 0 and "hidden" in blocks) or kind.recognises(encoder, language)
    )
    acoustics = tuple(blocks.intersection(study.acoustics) | {"voice"})
    changes = {"language": language, "acoustics": acoustics, "encoders": encoders}
    revisions = model.revisions if model else {}
    found = {e.name: find_copy(e.checkpoint, revisions.get(e.name), checkpoint) for e in encoders}
    return Plan(kind(kind.speech_type(study.model_copy(update=changes), found)), grading)
