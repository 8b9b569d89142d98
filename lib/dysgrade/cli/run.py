"""`dysgrade run`: a study's stages, then the paper."""

from argparse import ArgumentParser, Namespace

from dysgrade.cli.options import add_study_options, add_work_options, requests
from dysgrade.features.encoders.devices import using_device

SUMMARY = "run a study, from recordings to the paper"


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_work_options(parser)
    parser.add_argument("--refreeze", action="store_true", help="replace a frozen run of this name")


def main(options: Namespace) -> None:
    from dysgrade.cli.running import DEFAULT_STAGES, build_paper, run_study

    asked = [options.stage] if options.stage else DEFAULT_STAGES
    if numbers := [number for number in asked if number != 9]:
        for request in requests(options, needs_labels=max(numbers) > 5):
            with using_device(options.device):
                run_study(request, numbers)
    if 9 in asked:
        build_paper(options.out, force=options.stage == 9)
