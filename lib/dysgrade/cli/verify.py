"""`dysgrade verify`: check that a run reproduces."""

from argparse import ArgumentParser, Namespace

from dysgrade.cli.options import add_study_options, add_work_options, requests
from dysgrade.features.encoders.devices import using_device

SUMMARY = "recompute a run in a scratch folder and compare its results"


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_work_options(parser)


def main(options: Namespace) -> None:
    from dysgrade.cli.verifying import verify_run

    for request in requests(options, needs_labels=True):
        with using_device(options.device):
            verify_run(request, network=options.stage == 7)
