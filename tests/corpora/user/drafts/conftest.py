import csv
import shlex
from argparse import ArgumentParser

import pytest

from dysgrade.cli import init as command


@pytest.fixture
def init(tmp_path):
    """Runs the command on empty files, and gives the manifest's rows by file."""

    def run(names, sheet=None, options=""):
        for name in names:
            (tmp_path / "audio" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "audio" / name).touch()
        arguments = [tmp_path / "audio", "--out", tmp_path / "out", *shlex.split(options)]
        if isinstance(sheet, str):
            (tmp_path / "sheet.csv").write_text(sheet)
            arguments += ["--sheet", tmp_path / "sheet.csv"]
        elif sheet:
            sheet.save(tmp_path / "sheet.xlsx")
            arguments += ["--sheet", tmp_path / "sheet.xlsx"]
        command.add_options(parser := ArgumentParser())
        command.main(parser.parse_args(list(map(str, arguments))))
        with (tmp_path / "out/manifest.csv").open(encoding="utf-8-sig") as file:
            return {row["path"].removeprefix("../audio/"): row for row in csv.DictReader(file)}

    return run
