"""`dysgrade fetch`: download a public corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.cli.options import user_path

SUMMARY = "build a public corpus under data/ from its owner's repository"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", choices=("minsk", "speechocean"))
    parser.add_argument("--out", type=user_path, default=Path(), help="receives data/")


def main(options: Namespace) -> None:
    from dysgrade.corpora.published.download import fetch_corpus

    data, unfinished = options.out / "data", f".{options.corpus}.partial"
    ignore_in_git(data, [unfinished, f"{unfinished}.lock"])
    fetch_corpus(options.corpus, target := data / options.corpus)
    ignore_in_git(data, [options.corpus])  # only now is it known to be no folder of the user's
    print(f"{target} is ready: make all STUDY={options.corpus}")
