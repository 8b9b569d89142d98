"""Open a run: get its dataset, find its checkpoints, pass the guard and take its lock."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from dysgrade.archive import guard
from dysgrade.archive.files import write_bytes
from dysgrade.archive.memo import Memo
from dysgrade.archive.safekeeping import ownership, usage
from dysgrade.archive.safekeeping.gitignore import PARTIAL_FILES, ignore_in_git
from dysgrade.corpora.dataset import Dataset
from dysgrade.corpora.user.extra import is_keyed_by_path, read_extra_features
from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.encoders.matching import find_checkpoint
from dysgrade.features.kinds import KINDS
from dysgrade.models.catalogue import methods_of
from dysgrade.pipeline.inputs import stored_dataset
from dysgrade.pipeline.run import Request, Run
from dysgrade.pipeline.start import reading
from dysgrade.pipeline.start.freezing import frozen_sections, upgrade_advice
from dysgrade.pipeline.start.survey import survey
from dysgrade.pipeline.start.uses import keyed_stores
from dysgrade.studies.loading import PUBLIC_RUNS
from dysgrade.studies.settings import Study


@contextmanager
def open_run(request: Request, reads_corpus: bool = True) -> Iterator[Run]:
    """The run, while its lock is held. One that reads no corpus has stage 1's dataset."""
    name, stores = request.run_name, request.out / "stores"
    _check_before_reading(request)
    reads_corpus = reads_corpus or request.refreeze or reading.names_another_corpus(request)
    table = request.study.extra_features  # a stored dataset has no paths to match it by
    reads_corpus = reads_corpus or bool(table and is_keyed_by_path(Path(table)))
    location = reading.corpus_location(request) if reads_corpus else None
    memo = Memo(stores / usage.FILES_MEMO)
    checkpoints = {e.name: find_checkpoint(e.checkpoint, memo) for e in request.study.encoders}

    with ExitStack() as locks:
        # Otherwise the lock waits for the guard, so that a refused run touches no file.
        if locked := location and reading.is_made_in_stores(request.study, location):
            locks.enter_context(usage.running(stores, name))
        if location:
            corpus = reading.read_corpus(request, location)
            dataset = reading.dataset_of(
                request.study, corpus, survey(corpus, memo, request.workers)
            )
        else:
            dataset = stored_dataset(request)
        run = run_of(request, dataset, checkpoints)
        sections = frozen_sections(run, guard.read_frozen(request.frozen))
        guard.check(request.frozen, sections, request.refreeze, upgrade_advice(run))
        if not locked:
            locks.enter_context(usage.running(stores, name))

        _tidy(run)
        # Asked again, now that no other run of this name can freeze it first.
        if not guard.check(request.frozen, sections, request.refreeze):
            _set_aside(run)
            sources = {name: each.source for name, each in checkpoints.items()}
            guard.freeze(request.frozen, frozen_sections(run), sources)
        memo.save()
        if location:
            record = partial(_record_uses, run, corpus.root, memo)
            record()
            locks.callback(record)  # by then the trimmed takes are known
            write_bytes(run.stores / usage.CORPUS_PATH, bytes(location.absolute()))
        yield run


def run_of(request: Request, dataset: Dataset, checkpoints: dict[str, Checkpoint]) -> Run:
    """The run of this request on this dataset, unless it could not be done. Nothing is written."""
    study = request.study.spoken_in(dataset.language)
    methods_of(study)
    if request.needs_labels and not dataset.classes:
        raise UserError(
            "The corpus has no labels. Add a `label` or `score` column, or get its measures "
            "with `dysgrade assess`."
        )
    speech = KINDS[study.speech](study, checkpoints, bool(dataset.speakers.control.any()))
    table = study.extra_features
    extra = read_extra_features(Path(table), dataset.named(dataset.recordings)) if table else None
    return Run(request.run_name, study, request.out, request.workers, dataset, speech, extra)


def _check_before_reading(request: Request) -> None:
    """Refuse what can be refused without the corpus, which is slow to read."""
    name, study = request.run_name, request.study
    _check_name(name, study)
    methods_of(study)
    settings, earlier = study.in_use(), guard.read_frozen(request.frozen)
    ownership.check_results(request.out / "results" / name, request.stores, bool(earlier))
    if earlier and not study.sets_language:  # the corpus may
        settings["language"] = earlier["settings"].get("language")
    guard.check(request.frozen, {"settings": settings}, request.refreeze)


def _check_name(name: str, study: Study) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise UserError(f"'{name}' cannot name a run. Use letters, digits, '-', '_' and '.'.")
    if name.lower() in PUBLIC_RUNS and study.public_as != name:
        raise UserError(f"git tracks the run '{name}', which is a public one. Use another --name.")


def _record_uses(run: Run, corpus_root: Path, memo: Memo) -> None:
    stores = run.out / "stores"
    usage.record_uses(stores, run.name, [*keyed_stores(run), *_in(stores, corpus_root)], [memo])


def _in(stores: Path, root: Path) -> list[Path]:
    """The corpus's folder, if it is in `stores`, which may be reached through a link."""
    real, inside = stores.resolve(), root.resolve()
    return [stores / inside.relative_to(real)] if inside.is_relative_to(real) else []


def _tidy(run: Run) -> None:
    _hide_from_git(run.out, run.name)
    for folder in (run.results, run.stores):
        for leftover in folder.rglob(PARTIAL_FILES):
            leftover.unlink()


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
