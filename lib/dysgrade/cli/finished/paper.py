"""`dysgrade paper`: the user's own paper, or a methods paragraph, from finished runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path
from dysgrade.errors import UserError

SUMMARY = "choose the runs of your paper, or print a methods paragraph for one"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="*", metavar="RUN", help="kept until the next call (default: all your own)"
    )
    parser.add_argument("--methods", action="store_true", help="print one run's methods instead")
    parser.add_argument("--out", type=user_path, default=Path(), help="holds results/ and frozen/")


def main(options: Namespace) -> None:
    from dysgrade.cli.running import stage

    if options.methods:
        print(_methods(options.out, options.runs), end="")
    elif paper := stage(9).main(options.out, chosen=options.runs):
        print(paper)
    else:
        raise UserError(f"No run has finished stage 6 in {options.out / 'results'}.")


def _methods(out: Path, runs: list[str]) -> str:
    from dysgrade.paper.editions import files_of, require_finished
    from dysgrade.paper.methods_paragraph import methods_paragraph
    from dysgrade.paper.results import load_results, titled

    if len(runs) != 1:
        raise UserError("--methods needs the name of one run (NAME= for make).")
    require_finished(out, runs)
    return methods_paragraph(*titled([load_results(*files_of(out, runs[0]))]))
