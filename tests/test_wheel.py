"""The wheel holds all of the program, and runs without the repository."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from tiny_study import write_tiny_study

ROOT = Path(__file__).parents[1]
FOLDERS = {"dysgrade": ROOT / "lib/dysgrade", "dysgrade/stages": ROOT / "stages"}


def source_files():
    """Each file of the program, by its place in an installation."""
    return {
        Path(place, file.relative_to(folder))
        for place, folder in FOLDERS.items()
        for file in folder.rglob("[!.]*")
        if file.is_file() and "__pycache__" not in file.parts
    }


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built from a copy, so that no earlier build's files can slip in."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in ("lib", "stages"):
        leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(ROOT / name, source / name, ignore=leftovers)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python("-m", "build", "--wheel", "--no-isolation", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    offline = ("--no-index", "--no-deps", "--disable-pip-version-check")
    python("-m", "pip", "install", *offline, "--no-compile", "--target", target, wheel)
    return target


def test_pyproject_names_every_package():
    named = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(file.parent.parts) for file in source_files() if file.suffix == ".py"}
    assert sorted(named) == sorted(found)


def test_every_file_is_installed(installed):
    assert [file for file in source_files() if not (installed / file).is_file()] == []


def test_the_installed_command_runs_a_study_and_assesses(installed, tmp_path):
    # Without `site` (-S), an editable installation cannot supply what the wheel lacks.
    libraries = [entry for entry in sys.path if entry.endswith("-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(installed), *libraries])}

    def dysgrade(*arguments):
        return python("-S", installed / "bin/dysgrade", *arguments, cwd=tmp_path, env=environment)

    assert "assess" in dysgrade("--help")
    dysgrade("run", write_tiny_study(tmp_path), "--workers=1")
    assert (tmp_path / "paper/private/paper.pdf").read_bytes().startswith(b"%PDF")
    model = "results/tiny/model.json"
    dysgrade("assess", "corpus/S4.wav", "--task=a", "--model", model, "--out=assessed")
    (speaker,) = pd.read_csv(tmp_path / "assessed/speakers.csv").itertuples()
    assert speaker.score == pytest.approx(6, abs=2)  # six speakers are too few to prove a model
    assert "from chance" in (tmp_path / "assessed/report.html").read_text()
