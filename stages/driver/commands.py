"""What each command does with its options."""

import tempfile
from argparse import Namespace
from pathlib import Path

from dysgrade.archive.files import keep_out_of_git
from dysgrade.archive.memo import Memo
from dysgrade.archive.parallel import Workers
from dysgrade.corpora import finding
from dysgrade.corpora.labels import resolve_labels, select_speech
from dysgrade.errors import UserError
from dysgrade.features.checkpoints import locate
from dysgrade.studies.loading import built_in_studies, load_study
from dysgrade.studies.settings import Study

from ..common.speakers import group_of
from .opening import Request
from .running import DEFAULT_STAGES, build_paper, run_study
from .survey import check_classes, survey


def run(options: Namespace) -> None:
    asked = [options.stage] if options.stage else DEFAULT_STAGES
    if numbers := [number for number in asked if number != 9]:
        for request in _requests(options, needs_labels=max(numbers) > 5):
            run_study(request, numbers)
    if 9 in asked:
        build_paper(options.out, force=options.stage == 9)


def models(options: Namespace) -> None:
    for checkpoint in sorted({e.checkpoint for study in _studies(options) for e in study.encoders}):
        print(f"{checkpoint}: {locate(checkpoint)[1]}")


def check(options: Namespace) -> None:
    study = load_study(options.study) if options.study else None
    source = study.corpus if study else finding.recognise_layout(options.path)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = finding.read_corpus(source, options.path, Path(scratch, "unpacked"))
        if study:
            corpus = resolve_labels(select_speech(corpus, study.speech), study.labels)
        found = survey(corpus, Memo(Path(scratch, "files.json")), Workers())
    manifest, speakers = found.manifest, found.speakers
    print(
        f"{source.reader}: {len(manifest)} usable recordings ({manifest.duration.sum() / 60:.1f} "
        f"min) of {len(speakers)} speakers, {int((manifest.text != '').sum())} of them prompted"
    )
    for group, members in speakers.groupby(group_of(speakers)):
        print(f"  {group}: {len(members)} speakers, {members.recordings.sum()} recordings")
    if scored := speakers.score.count():
        print(f"  {scored} speakers have a score")
    print(*corpus.notes, f"{len(found.exclusions)} would be excluded", sep="\n")
    for row in found.exclusions.itertuples():
        print(f"  {row.path}: {row.reason}")
    if study:
        check_classes(speakers, corpus.classes)


def init(options: Namespace) -> None:
    from dysgrade.corpora.draft import draft_study

    print(*draft_study(options.folder, options.sheet, options.out), sep="\n")


def assess(options: Namespace) -> None:
    from dysgrade.archive.outputs import check_outputs
    from dysgrade.assess import assess_files
    from dysgrade.report.assessment import OUTPUTS, summary, write_assessment

    check_outputs(options.out, OUTPUTS)  # before the slow part
    described = ("text", "task", "start", "end", "language", "checkpoint")
    found = assess_files(options.path, options.model, **{n: vars(options)[n] for n in described})
    write_assessment(found, options.out)
    print(*summary(found), f"Report: {options.out / 'report.html'}", sep="\n")


def fetch(options: Namespace) -> None:
    from dysgrade.corpora.download import fetch_corpus

    keep_out_of_git(options.out / "data")
    fetch_corpus(options.corpus, target := options.out / "data" / options.corpus)
    print(f"{target} is ready: make all STUDY={options.corpus}")


def diff(options: Namespace) -> None:
    from .comparing import compare_runs

    print(*compare_runs(options.out, *options.runs), sep="\n")


def verify(options: Namespace) -> None:
    from .verifying import verify_run

    for request in _requests(options, needs_labels=True):
        verify_run(request, network=options.stage == 7)


def _requests(options: Namespace, needs_labels: bool) -> list[Request]:
    if not options.study and (options.data or options.name):
        raise UserError("--data and --name need a study, such as 'words' or 'vowels' (STUDY=).")
    workers, refreeze = Workers(options.workers, options.scheduler), vars(options).get("refreeze")
    where = (options.out.absolute(), options.data, options.name)
    return [Request(s, *where, bool(refreeze), workers, needs_labels) for s in _studies(options)]


def _studies(options: Namespace) -> list[Study]:
    """The named study, or else the demos and every built-in one whose corpus is at hand."""
    if options.study:
        return [load_study(options.study, options.set)]
    sources = {name: load_study(name).corpus for name in built_in_studies()}
    return [
        load_study(name, options.set)
        for name, source in sources.items()
        if finding.is_generated(source) or finding.default_location(source, options.out)
    ]
