"""Choose how each kind of speech is measured: only what the report shows and the grade reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from dysgrade.assess.kinds.catalogue import ASSESSED_KINDS
from dysgrade.assess.kinds.kind import Kind
from dysgrade.corpora.records import Recording, Visit
from dysgrade.features.encoders.matching import find_copy, is_like, start_hashing
from dysgrade.features.kinds import kind_of
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import MANY_LANGUAGES, language_of
from dysgrade.studies.loading import load_study

DEFAULT_LANGUAGE = "en"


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


@dataclass(frozen=True)
class PlannedVisit:
    visit: Visit  # each of its recordings has a language
    language: str  # that it is judged in
    assumed: frozenset[str]  # the recordings whose language nobody stated


def planned(visit: Visit, stated: str, model: Model | None) -> PlannedVisit:
    """`stated` is the language of rows that have none, or "" for the model's.

    A visit is judged in the model's language if any prompt is in it, and else in its commonest.
    Vowels and trains all take that one, since they are measured together.
    """
    known = model.features.language if model else ""
    usual = stated or known or DEFAULT_LANGUAGE
    deciding = [r for r in visit.recordings if r.text] or visit.recordings
    own = {r.recording: language_of(r.language or usual) for r in deciding}
    counts = Counter(own.values())
    main = max(counts, key=lambda name: (name == known, counts[name]), default=language_of(usual))
    recordings = (
        replace(r, language=own[r.recording] if r.text else main) for r in visit.recordings
    )
    assumed = frozenset(r.recording for r in visit.recordings if not (stated or r.language))
    return PlannedVisit(replace(visit, recordings=tuple(recordings)), main, assumed)


def assumptions(visits: Iterable[PlannedVisit]) -> list[str]:
    """A note where prompts took a model's language, which the user may not know."""
    assumed = {
        r.language
        for v in visits
        for r in v.visit.recordings
        if r.text and r.recording in v.assumed
    }
    return [
        f"No language was stated, so the prompts were measured as '{language}', the model's. "
        "If they are in another, give --language."
        for language in assumed - {DEFAULT_LANGUAGE}
    ]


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
    for encoder in encoders:
        start_hashing(encoder.checkpoint, checkpoint)
    if encoders:
        import_module("dysgrade.features.encoders.states")  # takes longer than the hashing
    revisions = model.revisions if model else {}
    found = {e.name: find_copy(e.checkpoint, revisions.get(e.name), checkpoint) for e in encoders}
    if not model:  # the user's folder may hold only one of the recognisers
        encoders = tuple(e for e in encoders if is_like(found[e.name], e.checkpoint))
    changes = {"language": language, "acoustics": acoustics, "encoders": encoders}
    return Plan(kind(kind.speech_type(study.model_copy(update=changes), found)), grading)
