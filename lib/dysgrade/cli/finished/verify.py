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

SUMMARY = "recompute a run in a scratch folder and compare its results"
MOST_SHOWN = 20
ROUNDING = "\nOn another kind of processor, rounding alone can move a result. See docs/archive.md."


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_work_options(parser)


def main(options: Namespace) -> None:
    for request in requests(options, needs_labels=True):
        with using_device(options.device):
            verify_run(request, network=options.stage == 7)


def verify_run(request: "Request", network: bool) -> None:
    """Recompute a run from its recordings, and compare it with results/."""
    from dysgrade.archive.comparison import compare_results
    from dysgrade.cli.running import DEFAULT_STAGES, run_study, stage
    from dysgrade.corpora.layouts import is_generated
    from dysgrade.pipeline.start.reading import corpus_location

    name = request.run_name
    frozen, results = request.out / "frozen" / f"{name}.json", request.out / "results" / name
    if not frozen.is_file() or not (results / "summary.json").is_file():
        raise UserError(f"There is no finished run '{name}' in {request.out} to verify.")
    generated = is_generated(request.study.corpus)
    data = request.data if generated else corpus_location(request)
    with tempfile.TemporaryDirectory(prefix="dysgrade-verify-") as folder:
        scratch = Path(folder)
        (scratch / "frozen").mkdir()
        shutil.copy(frozen, scratch / "frozen")  # so the guard checks settings, corpus and models
        again, recomputed = replace(request, out=scratch, data=data), scratch / "results" / name
        numbers = sorted({*DEFAULT_STAGES, *[7] * network} - {9})
        if not network and (results / "network").is_dir():  # the audit reads its predictions
            run_study(again, [number for number in numbers if number < 7])
            shutil.copytree(results / "network", recomputed / "network")
            numbers = [number for number in numbers if number > 7]
        run_study(again, numbers)
        stage(9).main(scratch)
        differences = compare_results(results, recomputed)
    if differences:
        raise UserError(
            f"'{name}' does not reproduce. Differences, stored -> recomputed ({len(differences)}):"
            + "".join(f"\n  {line}" for line in differences[:MOST_SHOWN])
            + ROUNDING
        )
    skipped = "" if network or not (results / "network").is_dir() else " Stage 7 was not rerun."
    print(f"'{name}' reproduces within the tolerances.{skipped}")
