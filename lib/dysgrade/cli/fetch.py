"""`dysgrade fetch`: download a public corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "build a public corpus under data/ from its owner's repository"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", choices=("minsk", "speechocean"))
    parser.add_argument("--out", type=user_path, default=Path(), help="receives data/")


def main(options: Namespace) -> None:
    from dysgrade.archive.files import keep_out_of_git
    from dysgrade.corpora.download import fetch_corpus

    keep_out_of_git(options.out / "data")
    fetch_corpus(options.corpus, target := options.out / "data" / options.corpus)
    print(f"{target} is ready: make all STUDY={options.corpus}")
