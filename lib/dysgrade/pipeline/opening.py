"""Open a run: read its corpus, find its checkpoints, pass the guard and take its lock."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive import guard
from dysgrade.archive.files import write_bytes
from dysgrade.archive.keys import code_key, key_of, modules_used_by
from dysgrade.archive.memo import Memo
from dysgrade.archive.parallel import Workers
from dysgrade.archive.safekeeping import ownership, usage
from dysgrade.archive.safekeeping.gitignore import PARTIAL_FILES, ignore_in_git
from dysgrade.audio.sound import EXACT_CODECS
from dysgrade.corpora import layouts
from dysgrade.corpora.labels import merged_limits, resolve_labels, select_speech
from dysgrade.corpora.records import GENERATED_MARKER, Corpus
from dysgrade.corpora.user.extra import read_extra_features
from dysgrade.errors import UserError, some
from dysgrade.evaluation.folds import make_partitions, official_partition
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.survey import Survey, check_classes, find_checkpoint, survey
from dysgrade.pipeline.uses import keyed_stores
from dysgrade.studies.loading import PUBLIC_RUNS
from dysgrade.studies.settings import Study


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
    frozen, stores = out / "frozen" / f"{name}.json", out / "stores"
    _check_before_reading(request, frozen)
    location = corpus_location(request)
    memo = Memo(stores / usage.FILES_MEMO)
    checkpoints = {e.name: find_checkpoint(e.checkpoint, memo) for e in study.encoders}

    with ExitStack() as locks:
        # Otherwise the lock waits for the guard, so that a refused run touches no file.
        if reading_writes := _is_made_in_stores(study, location):
            locks.enter_context(usage.running(stores, name))
        corpus = _read(request, location)
        run = _assemble(request, corpus, survey(corpus, memo, request.workers), checkpoints)
        sections = frozen_sections(run, guard.read_frozen(frozen))
        guard.check(frozen, sections, request.refreeze, _lossy_advice(run))
        if not reading_writes:
            locks.enter_context(usage.running(stores, name))

        _hide_from_git(out, name)
        for folder in (run.results, run.stores):
            for leftover in folder.rglob(PARTIAL_FILES):
                leftover.unlink()
        # Asked again, now that no other run of this name can freeze it first.
        if not guard.check(frozen, sections, request.refreeze):
            _set_aside(run)
            sources = {name: c.source for name, c in checkpoints.items()}
            guard.freeze(frozen, frozen_sections(run), sources)
        memo.save()
        usage.record_uses(stores, name, [*keyed_stores(run), *_in(stores, corpus.root)], [memo])
        write_bytes(run.stores / usage.CORPUS_PATH, bytes(location.absolute()))
        yield run


def frozen_sections(run: Run, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """All that the guard ties the run's name to, or the part to compare with an `earlier` file."""
    sections = {
        "settings": run.study.in_use(),
        "model_revisions": {name: c.revision for name, c in run.checkpoints.items()},
        "speakers": _speaker_digests(run),
        guard.EXTRA: _extra_digest(run),
    }
    # dysgrade 0.1 recorded extra features only within the digests of real speakers.
    same = earlier and guard.EXTRA not in earlier and earlier["speakers"] == sections["speakers"]
    if same and not layouts.is_generated(run.study.corpus):
        del sections[guard.EXTRA]
    return sections


def _check_before_reading(request: Request, frozen: Path) -> None:
    """Refuse what can be refused without the corpus, which is slow to read."""
    settings, earlier = request.study.in_use(), guard.read_frozen(frozen)
    out, name = request.out, request.run_name
    ownership.check_results(out / "results" / name, out / "stores" / "runs" / name, bool(earlier))
    if earlier and not request.study.sets_language:  # the corpus may
        settings["language"] = earlier["settings"].get("language")
    guard.check(frozen, {"settings": settings}, request.refreeze)


def _lossy_advice(run: Run) -> str:
    return (
        " Lossy recordings (MP3, M4A, Opus) are identified by their bytes, which dysgrade 0.1 did "
        "not do. If it froze this run and the files are unchanged, refreeze once."
    ) * (not run.manifest.codec.isin(EXACT_CODECS).all())


def _check_name(name: str, study: Study) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise UserError(f"'{name}' cannot name a run. Use letters, digits, '-', '_' and '.'.")
    if name.lower() in PUBLIC_RUNS and study.public_as != name:
        raise UserError(f"git tracks the run '{name}', which is a public one. Use another --name.")


def corpus_location(request: Request) -> Path:
    source, stores = request.study.corpus, request.out / "stores"
    if layouts.is_generated(source):
        if request.data:
            raise UserError(
                f"'{request.study.name}' generates its own speech and takes no --data. For your "
                "own recordings, use the study 'words' or 'vowels'."
            )
        generator = "corpora/demo_words.py" if source.demo_words else "corpora/demo_vowels.py"
        code = code_key(modules_used_by(generator), ["praat-parselmouth"])
        return stores / "corpora" / f"generated-{key_of(request.study.in_use()['corpus'], code)}"
    if location := request.data or layouts.default_location(source, request.out):
        return location
    if (last := stores / "runs" / request.run_name / usage.CORPUS_PATH).is_file():
        return Path(last.read_text(encoding="utf-8"))
    where = f"put it in data/{source.folder}/ or " if source.folder else ""
    raise UserError(
        f"'{request.study.name}' needs its corpus: {where}give --data (DATA= for make)."
    )


def _is_made_in_stores(study: Study, location: Path) -> bool:
    is_packed = location.suffix == ".tgz" or any(location.glob("*.tgz"))
    return is_packed or layouts.is_generated(study.corpus)


def _in(stores: Path, root: Path) -> list[Path]:
    """The corpus's folder, if it is in `stores`, which may be reached through a link."""
    real, inside = stores.resolve(), root.resolve()
    return [stores / inside.relative_to(real)] if inside.is_relative_to(real) else []


def _read(request: Request, location: Path) -> Corpus:
    study, stores = request.study, request.out / "stores"
    if layouts.is_generated(study.corpus):
        layouts.generate(study.corpus, location)
    unpacked = key_of(str(location.resolve()), study.in_use()["corpus"])
    unpack_to = stores / "corpora" / f"unpacked-{unpacked}"
    corpus = layouts.read_corpus(study.corpus, location, unpack_to)
    return resolve_labels(select_speech(corpus, study.speech), study.labels)


def _assemble(request: Request, corpus: Corpus, found: Survey, checkpoints: dict[str, Any]) -> Run:
    study, speakers = request.study.spoken_in(corpus.language), found.speakers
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
    if layouts.is_generated(run.study.corpus):  # its samples may differ between machines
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


def _extra_digest(run: Run) -> dict[str, Any]:
    """The columns, and a digest of each speaker's values. The table's name and form don't count."""
    if run.extra_features is None:
        return {}
    table = pd.concat([run.manifest.speaker, run.extra_features], axis=1)
    rows = table.to_csv(index=False, header=False, lineterminator="\n").splitlines()
    return {"columns": list(run.extra_features.columns), "digest": key_of(sorted(rows))}


def _hide_from_git(out: Path, name: str) -> None:
    """Every private run in `out`, so that rules which were deleted come back."""
    names = {name}
    for path in out.glob("frozen/*.json"):
        with suppress(UserError):  # a file of the user's
            guard.read_frozen(path)
            names.add(path.stem)
    private = sorted(names.difference(PUBLIC_RUNS))
    ignore_in_git(out / "results", private)
    ignore_in_git(out / "frozen", [f"{run}.json" for run in private])


def _set_aside(run: Run) -> None:
    """Results of the replaced settings must not pass for the new ones, nor be lost."""
    if kept := ownership.set_aside(run.results, run.stores):
        print(
            f"[{run.name}] The earlier results are kept in {kept}. Their features, file names and "
            "network checkpoints are kept in stores/ too, even for speakers who were removed. "
            "`dysgrade clean` deletes what no run uses."
        )
