"""`dysgrade export`: a run's features, for other tools."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "write every feature of a run by name, and its encoders' states"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the run's name")
    parser.add_argument(
        "--to",
        type=user_path,
        required=True,
        metavar="DIR",
        help="receives features.csv and states.parquet, which git ignores",
    )
    parser.add_argument("--out", type=user_path, default=Path(), help="holds frozen/ and stores/")


def main(options: Namespace) -> None:
    from dysgrade.pipeline.exporting import export_features

    print(*export_features(options.run, options.to, options.out), sep="\n")
