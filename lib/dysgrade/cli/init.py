"""`dysgrade init`: drafts from a folder and a sheet of patients."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "draft a manifest and a study for your own recordings"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path)
    parser.add_argument("--sheet", type=user_path, help="a CSV or XLSX file with a row per patient")
    parser.add_argument("--out", type=user_path, default=Path(), help="receives the drafts")


def main(options: Namespace) -> None:
    from dysgrade.corpora.draft import draft_study

    print(*draft_study(options.folder, options.sheet, options.out), sep="\n")
