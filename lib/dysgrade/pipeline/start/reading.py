"""From a study's corpus, wherever it is, to the dataset that a run uses."""

from pathlib import Path

import pandas as pd

from dysgrade.archive.keys import code_key, key_of
from dysgrade.archive.safekeeping import usage
from dysgrade.corpora import layouts
from dysgrade.corpora.dataset import Dataset, check_classes, check_sites, people_of
from dysgrade.corpora.labels import merged_limits, resolve_labels, select_speech
from dysgrade.corpora.records import GENERATED_MARKER, Corpus
from dysgrade.errors import UserError, some
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.survey import Survey
from dysgrade.studies.settings import Study


def corpus_location(request: Request) -> Path:
    """Where the corpus is, or where it is to be generated."""
    source, stores = request.study.corpus, request.out / "stores"
    if layouts.is_generated(source):
        if request.data:
            raise UserError(
                f"'{request.study.name}' generates its own speech and takes no --data. For your "
                "own recordings, use the study 'words' or 'vowels'."
            )
        key = key_of(request.study.in_use()["corpus"], code_key(layouts.generate))
        return stores / "corpora" / f"generated-{key}"
    if location := request.data or layouts.default_location(source, request.out):
        return location
    if last := _last_location(request):
        return last
    where = f"put it in data/{source.folder}/ or " if source.folder else ""
    raise UserError(
        f"'{request.study.name}' needs its corpus: {where}give --data (DATA= for make)."
    )


def names_another_corpus(request: Request) -> bool:
    """Whether --data is somewhere else than the run last read, and so must meet the guard."""
    last = _last_location(request)
    return bool(request.data and last and last.resolve() != request.data.resolve())


def _last_location(request: Request) -> Path | None:
    path = request.stores / usage.CORPUS_PATH
    return Path(path.read_text(encoding="utf-8")) if path.is_file() else None


def is_made_in_stores(study: Study, location: Path) -> bool:
    """Whether reading the corpus first generates or unpacks it."""
    is_packed = location.suffix == ".tgz" or any(location.glob("*.tgz"))
    return is_packed or layouts.is_generated(study.corpus)


def read_corpus(request: Request, location: Path) -> Corpus:
    """The study's own kind of speech, with its classes resolved."""
    study, stores = request.study, request.out / "stores"
    if layouts.is_generated(study.corpus):
        layouts.generate(study.corpus, location)
    unpacked = key_of(str(location.resolve()), study.in_use()["corpus"])
    corpus = layouts.read_corpus(
        study.corpus, location, stores / "corpora" / f"unpacked-{unpacked}"
    )
    return resolve_labels(select_speech(corpus, study.speech), study.labels)


def dataset_of(study: Study, corpus: Corpus, found: Survey) -> Dataset:
    """What the survey found of the corpus, unless no run could use it."""
    if found.manifest.empty:
        reasons = some(found.exclusions.reason.unique()) or "none is listed"
        raise UserError(f"No recording is usable ({reasons}). `dysgrade check` lists them.")
    check_classes(found.speakers, corpus.classes)
    if study.folds.scheme == "by-site":
        check_sites(found.speakers, corpus.classes)
    silent = found.speakers.index[found.speakers.recordings == 0]
    notes = [f"No usable recording, so no grade: {some(silent)}."] if len(silent) else []
    return Dataset(
        found.manifest,
        found.speakers,
        found.exclusions,
        classes=corpus.classes,
        limits=merged_limits(study.labels) if corpus.classes else (),
        synthetic=any(
            (f / GENERATED_MARKER).is_file() for f in (corpus.root, *corpus.root.parents)
        ),
        language=corpus.language or _language(study, found.manifest),
        notes=(*corpus.notes, *notes, *_reused_audio(found)),
        corpus_features=corpus.features,
    )


def _language(study: Study, recordings: pd.DataFrame) -> str:
    """The one language of the prompts, where rows state any. An empty cell is the study's."""
    prompted = recordings[recordings.text != ""]
    if not prompted.language.astype(bool).any():
        return ""
    spoken = prompted.speaker.groupby(prompted.language.replace("", study.language)).unique()
    if len(spoken) > 1:
        raise UserError(
            "A study has one language, and the prompts are in "
            + " and ".join(f"'{name}' ({some(own, 3)})" for name, own in spoken.items())
            + ". Fill in any empty cell of `language`, and run a study for each language."
        )
    return str(spoken.index[0])


def _reused_audio(found: Survey) -> list[str]:
    keys = found.manifest.speaker
    counts = keys.groupby([keys.map(people_of(found.speakers)), found.manifest.digest]).nunique()
    people = counts[counts > 1].index.unique(0)
    note = f"The same audio is in two visits of {some(people)}, which hides any change."
    return [note] if len(people) else []
