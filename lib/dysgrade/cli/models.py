"""`dysgrade models`: fetch checkpoints, for a node without internet."""

from argparse import ArgumentParser, Namespace

from dysgrade.cli.options import add_study_options, studies

SUMMARY = "download a study's checkpoints ahead of time"


def add_options(parser: ArgumentParser) -> None:
    add_study_options(parser)


def main(options: Namespace) -> None:
    from dysgrade.features.encoders.checkpoints import locate

    for checkpoint in sorted({e.checkpoint for study in studies(options) for e in study.encoders}):
        print(f"{checkpoint}: {locate(checkpoint)[1]}")
