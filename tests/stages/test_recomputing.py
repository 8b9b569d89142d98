"""What is done again after the code, or the corpus, has changed."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from dysgrade.archive.keys import PACKAGE, STAGES, name_of
from dysgrade.archive.stores import read_store
from dysgrade.cli.running import stage
from dysgrade.pipeline import steps
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.studies.loading import load_study

RUN = """
import sys
from pathlib import Path
from dysgrade.archive.parallel import Workers
from dysgrade.cli.running import run_study
from dysgrade.pipeline.run import Request
from dysgrade.studies.loading import load_study

run_study(Request(load_study("mine.toml"), Path.cwd(), workers=Workers(1)), [1, 2, 3, 4, 5, 6, 8])
print("HEAVY" if {"torch", "sklearn", "parselmouth", "scipy.linalg"} & sys.modules.keys() else "")
"""


@pytest.fixture
def package(tmp_path):
    """A copy that may be edited, laid out as in a wheel."""
    copy = shutil.copytree(PACKAGE, tmp_path / "lib" / "dysgrade")
    shutil.copytree(STAGES, copy / "stages", dirs_exist_ok=True)
    return copy


def rewritten_by_a_run(project, package):
    """The shard folders and the steps that are written, and whether a heavy library was loaded."""
    before = project.files("stores")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    printed = subprocess.check_output(
        [sys.executable, "-c", RUN], cwd=project.folder, env=environment
    )
    changed = [p for p, stamp in project.files("stores").items() if before.get(p) != stamp]
    stores = [path for path in changed if path.suffix == ".h5"]
    return {p.parent.name if "shards" in p.parts else p.stem for p in stores}, b"HEAVY" in printed


def test_edited_comments_and_docstrings_recompute_nothing(project, package):
    for path in package.rglob("*.py"):
        text = re.sub(r'(?m)^( *""")(?=[A-Z])', r"\1Reworded. ", path.read_text())
        path.write_text(f"# A new first line.\n{text.replace('  # ', '  # indeed, ')}")
    assert rewritten_by_a_run(project, package) == (set(), False)


def test_an_edited_function_recomputes_just_what_depends_on_it(project, package):
    path = package / "features" / "prompted" / "tracks.py"
    text = path.read_text()
    assert text.count("axis=0) / counts\n") == 1
    path.write_text(text.replace("axis=0) / counts\n", "axis=0) / counts + 0\n"))
    assert rewritten_by_a_run(project, package)[0] == {
        "tracks", "03_acoustics", "05_reference", "06_session_fixed", "06_fusion", "08_audit",
    }  # fmt: skip


def test_the_models_and_the_audit_run_with_the_audio_gone(project, capsys):
    expected = project.contents()
    shutil.rmtree(project.folder / "corpus")
    for store in project.folder.glob("stores/runs/mine/0[568]_*.h5"):
        store.unlink()
    shutil.rmtree(project.results / "predictions")
    assert project.run(stages=(5, 6, 8)) == 0
    assert project.contents() == expected
    assert project.run("--set", "seed=7", stages=[6]) == 1
    assert "settings.seed: 42 -> 7" in capsys.readouterr().err


def test_predictions_on_earlier_folds_are_not_audited(project, monkeypatch, capsys):
    edited, code_key = name_of(stage(1).folds), steps.code_key
    monkeypatch.setattr(
        steps, "code_key", lambda code: code_key(code) + "edited" * (name_of(code) == edited)
    )
    assert project.run(stages=(1, 8)) == 1
    assert "Stage 6 of 'mine' is missing or outdated" in capsys.readouterr().err


def test_another_corpus_meets_the_guard_at_any_stage(project, capsys):
    project.table().iloc[1:].to_csv(other := project.manifest.with_name("other.csv"), index=False)
    assert project.run("--data", other, stages=[6]) == 1
    assert "frozen with other values" in capsys.readouterr().err


def test_one_more_unreadable_file_refits_no_model(project):
    table, before = project.table(), project.files("stores/runs")
    pd.concat([table, table.tail(1).assign(path="gone.wav")]).to_csv(project.manifest, index=False)
    assert project.run() == 0
    changed = {p.stem for p, stamp in project.files("stores/runs").items() if before[p] != stamp}
    assert {name for name in changed if name[0] == "0"} == {"01_manifest", "08_audit"}


def test_the_stored_dataset_is_the_one_that_was_read(project):
    request = Request(load_study(str(project.folder / "mine.toml")), project.folder)
    with open_run(request) as run:
        read = run.dataset
    with open_run(request, reads_corpus=False) as run:
        stored = run.dataset
    pd.testing.assert_frame_equal(stored.recordings, read.recordings.drop(columns="path"))
    pd.testing.assert_frame_equal(stored.speakers, read.speakers)
    assert stored.key == read.key


def test_frames_are_kept_only_where_there_are_controls(project):
    def kept(name):
        with open_run(
            Request(load_study(str(project.folder / "mine.toml")), project.folder, name=name)
        ) as run:
            return {
                "frames" in read_store(p)[0] for p in run.shards.require(run.speech.states).values()
            }

    assert kept("mine") == {True}
    assert (project.results / "audit" / "predictions" / "warping.csv").is_file()
    project.table().query("control == '0'").to_csv(project.manifest, index=False)
    assert project.run("--name", "alone", stages=(1, 2, 4)) == 0
    assert kept("alone") == {False}
