"""`dysgrade init`: drafts from a folder and a sheet of patients."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "draft a manifest and a study for your own recordings"
COLUMNS = ("id", "label", "score", "control", "age", "sex", "visit")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path)
    parser.add_argument(
        "--sheet", type=user_path, help="a CSV or Excel file, a row per patient or visit"
    )
    parser.add_argument("--out", type=user_path, default=Path(), help="receives the drafts")
    answers = parser.add_argument_group("where init stops to ask")
    answers.add_argument(
        "--speaker-at",
        default="",
        metavar="PLACE",
        help="the speaker's place in the paths, such as folder2, name1 or folder1+name1",
    )
    answers.add_argument(
        "--group", default="", help="the files that the sheet is about, if groups share IDs"
    )
    answers.add_argument("--visit-at", default="", metavar="PLACE", help="the visit's place")
    answers.add_argument(
        "--dates", default="", metavar="ORDER", help="dmy, mdy or ymd, where the dates do not tell"
    )
    answers.add_argument("--tab", help="the workbook's tab to read")
    for column in COLUMNS:
        answers.add_argument(f"--{column}", metavar="HEADER", help=f"the sheet's {column} column")


def main(options: Namespace) -> None:
    from dysgrade.corpora.user.drafts.draft import Answers, draft_study

    columns = {column: header for column in COLUMNS if (header := getattr(options, column))}
    answers = Answers(
        options.speaker_at, options.group, options.tab, columns, options.visit_at, options.dates
    )
    print(*draft_study(options.folder, options.sheet, options.out, answers), sep="\n")
