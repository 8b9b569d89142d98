"""The model of docs/extending.md, added to a copy of the package by one file and one line."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from pypdf import PdfReader

from dysgrade.archive.files import read_csv, read_json

ROOT = Path(__file__).parents[2]


def package_with_the_toy(folder):
    for part in ("lib/dysgrade", "stages"):
        shutil.copytree(ROOT / part, folder / part)
    manual = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    source, line = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[-2:]
    models = folder / "lib" / "dysgrade" / "models"
    (models / "duration.py").write_text(source)
    (models / "catalogue.py").write_text(line + (models / "catalogue.py").read_text())
    return folder / "lib"


def test_a_toy_model_reaches_the_audit_the_summary_and_the_paper(project, tmp_path):
    shutil.rmtree(project.results)  # so that the paper has one study
    shards = project.files("stores/shards")
    arguments = project.arguments("--name", "toy", "--set", 'models=["duration", "dysgrade"]')
    environment = os.environ | {"PYTHONPATH": str(package_with_the_toy(tmp_path / "package"))}
    subprocess.run([sys.executable, "-m", "dysgrade.cli", *arguments], env=environment, check=True)
    assert project.files("stores/shards") == shards

    results, paper = project.folder / "results" / "toy", project.folder / "paper" / "private"
    audit = read_json(results / "audit.json")
    assert ("dysgrade", "duration") in {(pair["a"], pair["b"]) for pair in audit["paired"]}
    scores = read_json(results / "summary.json")["models"]["duration"]["speaker"]
    assert (scores["n"], scores["repeats"]) == (8, 2)
    table = read_csv(paper / "tables" / "toy" / "speakers.csv").set_index("Model")
    assert list(table.index[-3:]) == ["Distance from the controls", "Mean duration", "dysgrade"]
    assert table.loc["Mean duration", "Macro-F1"] == scores["macro_f1"]
    pages = PdfReader(paper / "paper.pdf").pages
    assert any("Mean duration" in page.extract_text() for page in pages)
