"""`dysgrade verify`: check that a run reproduces."""

import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.cli.options import add_study_options, add_work_options, requests
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import using_device

if TYPE_CHECKING:
    from dysgrade.pipeline.run import Request
    from dysgrade.pipeline.verifying.verdict import Verdict

SUMMARY = "check a run's results against its predictions, then recompute those and compare"
FOLLOWS = "Every summary, table and sentence follows exactly from the stored predictions."


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_work_options(parser)
    parser.add_argument(
        "--no-audio",
        action="store_true",
        help="recompute nothing: check the results of a run, or of every run, against each other",
    )


def main(options: Namespace) -> None:
    from dysgrade.pipeline.finished import load_results

    if options.no_audio:
        names = _run_names(options)
        verdicts = [_check(options.out, name) for name in names]
    else:
        asked = requests(options, needs_labels=True)
        for request in asked:  # so that a wrong name is refused at once
            load_results(request.run_name, request.out)
        with using_device(options.device):
            verdicts = [verify_run(request, network=options.stage == 7) for request in asked]
    report = "\n".join(map(str, verdicts))
    if any(verdict.word == "differs" for verdict in verdicts):
        raise UserError(f"Not verified.\n{report}")
    print(report)


def verify_run(request: Request, network: bool) -> Verdict:
    """Check a run's results, recompute them from its recordings, and compare."""
    from dysgrade.archive.guard import FrozenOtherwise
    from dysgrade.pipeline.verifying.verdict import Verdict, judge

    name, results = request.run_name, request.out / "results" / request.run_name
    if (checked := _check(request.out, name)).word == "differs":
        return checked
    kept = results / "network" if (results / "network").is_dir() and not network else None
    with tempfile.TemporaryDirectory(prefix="dysgrade-verify-") as scratch:
        try:
            verdict = judge(name, results, _recompute(request, Path(scratch), network, kept))
        except FrozenOtherwise as refusal:
            note = "The settings, recordings, labels or checkpoints are not the frozen ones."
            return Verdict(name, "differs", [note], refusal.changes)
    notes = [FOLLOWS, *["The network was not trained again (STAGE=7)."] * bool(kept)]
    return replace(verdict, notes=[*verdict.notes, *notes])


def _check(out: Path, name: str) -> Verdict:
    from dysgrade.pipeline.finished import frozen_run
    from dysgrade.pipeline.verifying.derived import inconsistencies
    from dysgrade.pipeline.verifying.verdict import Verdict

    frozen_run(out, name)
    if faults := inconsistencies(out, name):
        note = "Nothing was recomputed. Restore the files from git, or run the study again."
        return Verdict(name, "differs", [note], faults)
    return Verdict(name, "consistent", [FOLLOWS])


def _run_names(options: Namespace) -> list[str]:
    if options.study and (options.out / "frozen" / f"{options.study}.json").is_file():
        return [options.name or options.study]
    if options.study:
        return [request.run_name for request in requests(options, needs_labels=True)]
    found = sorted(path.parent.name for path in options.out.glob("results/*/summary.json"))
    if not found:
        raise UserError(f"There is no finished run in {options.out.absolute()} to verify.")
    return [options.name] if options.name else found


def _recompute(request: Request, scratch: Path, network: bool, kept: Path | None) -> Path:
    """The results of stages 1 to 8, from no store. The audit reads a `kept` network's."""
    from dysgrade.cli.running import run_study
    from dysgrade.corpora.layouts import is_generated
    from dysgrade.pipeline.start.reading import corpus_location

    data = request.data if is_generated(request.study.corpus) else corpus_location(request)
    again, results = (
        replace(request, out=scratch, data=data),
        scratch / "results" / request.run_name,
    )
    again.frozen.parent.mkdir()
    shutil.copy(request.frozen, again.frozen)  # so the guard checks settings, corpus and models
    run_study(again, range(1, 8 if network else 7))
    if kept:
        shutil.copytree(kept, results / kept.name)
    run_study(again, [8])
    return results
