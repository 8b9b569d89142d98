"""Choose how each kind of speech is measured: only what the report shows and the grade reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dysgrade.assess.kinds.catalogue import ASSESSED_KINDS
from dysgrade.assess.kinds.kind import Kind
from dysgrade.corpora.records import Recording, Visit
from dysgrade.features.encoders.matching import find_copy, is_like
from dysgrade.features.kinds import kind_of
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import MANY_LANGUAGES, language_of
from dysgrade.studies.loading import load_study


@dataclass(frozen=True)
class Plan:
    """How one kind of speech is measured in one language."""

    kind: Kind[Any]
    model: Model | None  # where it can grade this kind, in this language

    @property
    def language(self) -> str:
        return str(self.kind.speech.study.language)

    def covers(self, recording: Recording) -> bool:
        """Whether the recording is of this kind and in this language."""
        same_kind = kind_of(recording.text, recording.task) is self.kind.speech_type
        return same_kind and recording.language == self.language


def with_languages(visit: Visit, usual: str, model: Model | None) -> tuple[Visit, str]:
    """The visit with a language for each recording, and the language that it is judged in.

    That is the model's if any prompt is in it, and else the commonest. Vowels and trains take it
    too, since they are measured together.
    """
    stated = {language_of(r.language) for r in visit.recordings if r.language}
    usual = min(stated) if len(stated) == 1 and not any(r.text for r in visit.recordings) else usual
    own = {r.recording: language_of(r.language or usual) for r in visit.recordings if r.text}
    counts, known = Counter(own.values()), model.features.language if model else ""
    main = max(counts, key=lambda name: (name == known, counts[name]), default=usual)
    recordings = (replace(r, language=own.get(r.recording, main)) for r in visit.recordings)
    return replace(visit, recordings=tuple(recordings)), main


def plans_for(
    recordings: Iterable[Recording], model: Model | None, checkpoint: str | Path | None
) -> list[Plan]:
    """A plan for each kind of speech and language among the recordings."""
    wanted = {(kind.name, r.language) for r in recordings if (kind := kind_of(r.text, r.task))}
    models: dict[str, Model] = {model.features.speech: model} if model else {}
    return [
        _plan(ASSESSED_KINDS[name], models.get(name), language, checkpoint)
        for name, language in sorted(wanted)
    ]


def _plan(
    kind: type[Kind[Any]], model: Model | None, language: str, checkpoint: str | Path | None
) -> Plan:
    study = model.features.study() if model else load_study(kind.speech_type.default_study)
    grading = model if study.language == language else None
    blocks = grading.blocks if grading else set()
    states = next((e for e in study.encoders if e.language != MANY_LANGUAGES), None)
    encoders = tuple(
        encoder
        for encoder in study.encoders
        if (encoder == states and "hidden" in blocks) or kind.recognises(encoder, language)
    )
    acoustics = tuple(blocks.intersection(study.acoustics) | {"voice"})
    revisions = model.revisions if model else {}
    found = {e.name: find_copy(e.checkpoint, revisions.get(e.name), checkpoint) for e in encoders}
    if not model:  # the user's folder may hold only one of the recognisers
        encoders = tuple(e for e in encoders if is_like(found[e.name], e.checkpoint))
    changes = {"language": language, "acoustics": acoustics, "encoders": encoders}
    return Plan(kind(kind.speech_type(study.model_copy(update=changes), found)), grading)
