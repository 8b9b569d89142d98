"""`dysgrade run`: a study's stages, then the paper."""

from argparse import ArgumentParser, Namespace

from dysgrade.cli.options import add_study_options, add_work_options, requests

SUMMARY = "run a study, from recordings to the paper"


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_work_options(parser)
    parser.add_argument("--refreeze", action="store_true", help="replace a frozen run of this name")


def main(options: Namespace) -> None:
    from dysgrade.cli.running import DEFAULT_STAGES, run_all

    stages = [options.stage] if options.stage else DEFAULT_STAGES
    asked = [] if options.stage == 9 else requests(options, needs_labels=max(stages) > 5)
    run_all(asked, stages, options.out, options.device)
