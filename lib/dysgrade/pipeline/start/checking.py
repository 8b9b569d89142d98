"""What a run would make of a corpus, by the run's own steps and with nothing written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dysgrade.archive.memo import Memo
from dysgrade.corpora.dataset import people_of
from dysgrade.corpora.labels import resolve_labels, select_speech, with_one_spelling
from dysgrade.corpora.records import Corpus
from dysgrade.errors import UserError
from dysgrade.evaluation.audit import shared_audio
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import run_of
from dysgrade.pipeline.start.reading import dataset_of
from dysgrade.pipeline.start.survey import Survey, survey
from dysgrade.studies.settings import Source, Study


@dataclass(frozen=True)
class Rehearsal:
    study: Study
    found: Survey
    notes: tuple[str, ...]
    shared: dict[tuple[str, str], list[str]]  # the files that two speakers have alike
    refusal: str = ""  # why the run would stop


def usual_studies(source: Source, corpus: Corpus) -> Iterator[str]:
    """The built-in studies that are run on a corpus like this one."""
    if source.reader != "manifest":
        yield source.reader
        return
    has_tasks = any(recording.task for recording in corpus.recordings)
    if not has_tasks or any(recording.text for recording in corpus.recordings):
        yield "words"
    if has_tasks:
        yield "vowels"


def rehearse(study: Study, corpus: Corpus, scratch: Path) -> Rehearsal:
    """A run up to its folds. Where it would stop, the recordings are surveyed all the same."""
    request, refusal = Request(study, scratch), ""
    try:
        corpus = select_speech(corpus, study.speech)
        corpus = resolve_labels(corpus, study.labels)
    except UserError as error:
        corpus, refusal = with_one_spelling(corpus), str(error)
    found = survey(corpus, Memo(scratch / "files.json"), request.workers)
    rehearsal = Rehearsal(study, found, corpus.notes, _shared(found), refusal)
    if refusal:
        return rehearsal
    try:
        run = run_of(request, dataset_of(study, corpus, found), {})
        return replace(rehearsal, notes=run.dataset.notes)
    except UserError as error:
        return replace(rehearsal, refusal=str(error))


def _shared(found: Survey) -> dict[tuple[str, str], list[str]]:
    files = {}
    manifest = found.manifest.assign(speaker=found.manifest.speaker.map(people_of(found.speakers)))
    for first, second, _ in shared_audio(manifest.digest, manifest.speaker):
        own = manifest[manifest.speaker.isin([first, second])]
        alike = own[own.groupby("digest").speaker.transform("nunique") > 1]
        files[first, second] = sorted({Path(path).name for path in alike.path})
    return files
