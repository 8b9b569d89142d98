"""Open a run: read its corpus, find its checkpoints, pass the guard and take its lock."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from dysgrade.archive import guard
from dysgrade.archive.files import keep_out_of_git, write_bytes
from dysgrade.archive.keys import code_key, key_of, modules_used_by
from dysgrade.archive.memo import Memo
from dysgrade.archive.parallel import Workers
from dysgrade.archive.run import Run
from dysgrade.corpora import finding
from dysgrade.corpora.extra import read_extra_features
from dysgrade.corpora.labels import merged_limits, resolve_labels, select_speech
from dysgrade.corpora.records import GENERATED_MARKER, Corpus
from dysgrade.errors import UserError, some
from dysgrade.evaluation.folds import make_partitions, official_partition
from dysgrade.studies.loading import PUBLIC_RUNS
from dysgrade.studies.settings import Study

from .survey import Survey, check_classes, find_checkpoint, survey


@dataclass(frozen=True)
class Request:
    study: Study
    out: Path
    data: Path | None = None
    name: str = ""
    refreeze: bool = False
    workers: Workers = Workers()  # noqa: RUF009 (it is frozen)
    needs_labels: bool = True

    @property
    def run_name(self) -> str:
        return (self.name or self.study.name) + "-smoke" * self.study.folds.smoke


@contextmanager
def open_run(request: Request) -> Iterator[Run]:
    study, out, name = request.study, request.out, request.run_name
    _check_name(name, study)
    frozen = out / "frozen" / f"{name}.json"
    guard.check(frozen, {"settings": study.in_use()}, request.refreeze)

    location = corpus_location(request)
    memo = Memo(out / "stores" / "files.json")
    checkpoints = {e.name: find_checkpoint(e.checkpoint, memo) for e in study.encoders}
    corpus = _read(request, location)
    found = survey(corpus, memo, request.workers)
    run = _assemble(request, corpus, found, checkpoints)
    sections = {
        "settings": study.in_use(),
        "model_revisions": {name: c.revision for name, c in checkpoints.items()},
        "speakers": _speaker_digests(run),
    }
    guard.check(frozen, sections, request.refreeze)

    with _locked(run):
        _protect(out)
        memo.save()
        write_bytes(run.stores / "corpus-path.txt", bytes(location.absolute()))
        # Asked again, now that no other run of this name can freeze it first.
        if not guard.check(frozen, sections, request.refreeze):
            _set_aside(run)
            guard.freeze(frozen, sections, {name: c.source for name, c in checkpoints.items()})
        yield run


def _check_name(name: str, study: Study) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise UserError(f"'{name}' cannot name a run. Use letters, digits, '-', '_' and '.'.")
    if name.lower() in PUBLIC_RUNS and study.public_as != name:
        raise UserError(f"git tracks the run '{name}', which is a public one. Use another --name.")


def corpus_location(request: Request) -> Path:
    source, stores = request.study.corpus, request.out / "stores"
    if finding.is_generated(source):
        if request.data:
            raise UserError(
                f"'{request.study.name}' generates its own speech and takes no --data. For your "
                "own recordings, use the study 'words' or 'vowels'."
            )
        generator = "corpora/demo_words.py" if source.demo_words else "corpora/demo_vowels.py"
        code = code_key(modules_used_by(generator), ["praat-parselmouth"])
        return stores / "corpora" / f"generated-{key_of(request.study.in_use()['corpus'], code)}"
    if location := request.data or finding.default_location(source, request.out):
        return location
    if (last := stores / "runs" / request.run_name / "corpus-path.txt").is_file():
        return Path(last.read_text(encoding="utf-8"))
    where = f"put it in data/{source.folder}/ or " if source.folder else ""
    raise UserError(
        f"'{request.study.name}' needs its corpus: {where}give --data (DATA= for make)."
    )


def _read(request: Request, location: Path) -> Corpus:
    study, stores = request.study, request.out / "stores"
    if finding.is_generated(study.corpus):
        finding.generate(study.corpus, location)
    unpacked = key_of(str(location.resolve()), study.in_use()["corpus"])
    unpack_to = stores / "corpora" / f"unpacked-{unpacked}"
    if location.suffix == ".tgz" or any(location.glob("*.tgz")):
        keep_out_of_git(stores)  # before any recording lands there
    corpus = finding.read_corpus(study.corpus, location, unpack_to)
    return resolve_labels(select_speech(corpus, study.speech), study.labels)


def _assemble(request: Request, corpus: Corpus, found: Survey, checkpoints: dict[str, Any]) -> Run:
    study, speakers = request.study, found.speakers
    if found.manifest.empty:
        reasons = some(found.exclusions.reason.unique()) or "none is listed"
        raise UserError(f"No recording is usable ({reasons}). `dysgrade check` lists them.")
    if request.needs_labels and not corpus.classes:
        raise UserError(
            "The corpus has no labels. Add a `label` or `score` column, or get its measures "
            "with `dysgrade assess`."
        )
    check_classes(speakers, corpus.classes)
    graded = speakers[speakers["rank"] >= 0]
    truth, held_out = graded["rank"].to_numpy(), (graded.split == "validation").to_numpy()
    partitions = make_partitions(truth, study.folds, study.seed) if corpus.classes else []
    has_split = held_out.any() and not study.folds.smoke
    silent = speakers.index[speakers.recordings == 0]
    notes = [f"No usable recording, so no grade: {some(silent)}."] if len(silent) else []
    extra = study.extra_features
    return Run(
        name=request.run_name,
        study=study,
        out=request.out,
        workers=request.workers,
        manifest=found.manifest,
        speakers=speakers,
        exclusions=found.exclusions,
        classes=corpus.classes,
        limits=merged_limits(study.labels) if corpus.classes else (),
        partitions=tuple(partitions),
        official=official_partition(truth, held_out, study.folds.k, study.seed)
        if has_split
        else None,
        checkpoints=checkpoints,
        corpus_key=key_of(
            found.manifest.drop(columns="path").to_csv(),
            speakers.to_csv(),
            corpus.classes,
            [(p.part.tolist(), p.tested) for p in partitions],
        ),
        synthetic=any(
            (f / GENERATED_MARKER).is_file() for f in (corpus.root, *corpus.root.parents)
        ),
        notes=(*corpus.notes, *notes),
        corpus_features=corpus.features,
        extra_features=read_extra_features(Path(extra), found.manifest) if extra else None,
    )


def _speaker_digests(run: Run) -> dict[str, str]:
    """Each speaker's audio, prompts and labels. File names and formats do not count."""
    if finding.is_generated(run.study.corpus):  # its samples may differ between machines
        return {s: key_of(run.study.in_use()["corpus"], s) for s in run.speakers.index}
    heard = run.manifest[["digest", "text", "task", "score"]]
    if run.extra_features is not None:
        heard = pd.concat([heard, run.extra_features], axis=1)
    recordings = {
        speaker: sorted(rows.to_csv(index=False, header=False, lineterminator="\n").splitlines())
        for speaker, rows in heard.groupby(run.manifest.speaker)
    }
    facts = run.speakers[["label", "score", "control", "age", "sex", "split"]]
    return {
        str(speaker): key_of(values, recordings.get(speaker, []))
        for speaker, *values in facts.itertuples()
    }


@contextmanager
def _locked(run: Run) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed run leaves none behind."""
    run.stores.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run.stores / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"'{run.name}' is already running. Wait, or use another --name.") from None
    try:
        for folder in (run.results, run.stores):
            for leftover in folder.glob("**/.*.partial"):
                leftover.unlink()
        yield
    finally:
        lock.release()


def _protect(out: Path) -> None:
    keep_out_of_git(out / "stores")
    keep_out_of_git(out / "results", except_for=PUBLIC_RUNS)
    keep_out_of_git(out / "frozen", except_for=tuple(f"{name}.json" for name in PUBLIC_RUNS))


def _set_aside(run: Run) -> None:
    """Results of the replaced settings must not pass for the new ones, nor be lost."""
    if run.results.is_dir():
        earlier = len(list(run.stores.glob("replaced-results-*")))
        shutil.move(run.results, run.stores / f"replaced-results-{earlier + 1}")
