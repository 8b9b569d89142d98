"""`dysgrade diff`: two runs side by side."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "show how two runs' settings and results differ"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs=2, metavar="RUN")
    parser.add_argument("--out", type=user_path, default=Path(), help="holds frozen/ and results/")


def main(options: Namespace) -> None:
    from dysgrade.pipeline.comparing import compare_runs

    print(*compare_runs(options.out, *options.runs), sep="\n")
