"""The how-to of docs/extending.md, from `export` to the paired result."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

import dysgrade
from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import main
from in_git import seen_by_git

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")


def block(language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return dedent(next(code for code in blocks if holding in code))


def export(project, *more):
    return main(["export", "mine", "--out", str(project.folder), *map(str, more)])


def test_the_how_to_runs_from_export_to_the_paired_result(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    shards = project.files("stores/shards")
    shown = block("sh", "dysgrade export").replace("baseline", "mine").strip().splitlines()[-1]
    assert main(shlex.split(shown)[1:]) == 0
    exec(block("python", "features.csv"), {})

    shutil.rmtree(project.results)  # so that the paper has one run
    code = block("python", "run_study").replace('"words", "manifest.csv"', '"mine.toml", workers=1')
    exec(code.replace("settings={", 'settings={"models": ["dysgrade"], '), names := {})
    assert project.files("stores/shards") == shards
    tests = names["idea"].paired.query("b in ['extra_alone', 'dysgrade_with_extra']")
    assert len(tests) == 4 and tests.low.notna().all()
    assert names["idea"].metrics.loc[("extra_alone", "speaker", "pearson")].notna().all()
    abstract = read_json(project.folder / "paper/private/source/content.json")["abstract"]
    assert "extra features alone" in abstract and "paired difference" in abstract


def test_a_planted_feature_shows_alone_and_added_and_the_label_itself_is_refused(project, capsys):
    table = project.table()
    grade = table.label.map({"Very Low": 0, "Low": 1, "Mid": 2, "High": 3})
    table["planted"] = grade + np.random.default_rng(0).normal(0, 0.05, len(table))
    table[["path", "planted"]].to_csv(extra := project.folder / "extra.csv", index=False)
    options = ["--set", f"extra_features={extra}", "--set", 'models=["dysgrade"]']
    assert project.run("--name", "idea", *options) == 0
    printed = capsys.readouterr().out
    assert "dysgrade is worse than dysgrade with the extra features" in printed
    for model in ("extra_alone", "dysgrade_with_extra"):
        rows = read_csv(project.folder / "results/idea/predictions" / f"{model}.csv")
        rows = rows[rows.level == "speaker"]
        assert rows.score.corr(rows.true_score) > 0.95

    table.assign(score=grade)[["path", "score"]].to_csv(extra, index=False)
    assert project.run("--name", "leak", *options) == 1
    assert "'score' is the very score that is predicted" in capsys.readouterr().err


def test_export_needs_no_audio_names_what_the_shards_hold_and_hides_from_git(project):
    shutil.rmtree(project.folder / "corpus")
    to = project.folder / "out"
    assert export(project, "--to", to) == 0
    assert not [name for name in seen_by_git(project.folder) if name.startswith("out")]
    features, states = read_csv(to / "features.csv"), pd.read_parquet(to / "states.parquet")
    recordings = read_csv(project.results / "recordings.csv").recording.tolist()
    for table in (features, states):
        assert list(table.columns[:3]) == ["recording", "speaker", "visit"]
        assert table.recording.tolist() == recordings and table.columns.is_unique
    assert features.columns.str.startswith("segmental.").sum() == 215
    assert features["segmental.f1_hz.p50"].between(200, 1200).all()
    means = features.groupby("speaker")["recogniser.base.cer"].mean()
    stored = read_csv(project.results / "recogniser.csv").base_cer
    np.testing.assert_allclose(means, stored, rtol=1e-4)
    assert (states.filter(like="base.late.sd_") > 0).all(axis=None)


def test_export_harms_no_file_and_names_what_is_missing(project, capsys):
    (to := project.folder / "out").mkdir()
    (to / "features.csv").write_text("mine")
    assert export(project, "--to", to) == 1
    assert "another --to" in capsys.readouterr().err
    assert (to / "features.csv").read_text() == "mine"
    shutil.rmtree(project.folder / "stores" / "shards" / "tracks")
    assert export(project, "--to", to / "new") == 1
    assert "--stage 3" in capsys.readouterr().err


def test_results_load_without_a_heavy_library(finished_project):
    results = dysgrade.load_results("mine", finished_project.folder)
    rows = results.predictions().query("level == 'speaker'")
    accuracy = results.metrics.loc[("dysgrade", "speaker", "accuracy")]
    assert accuracy.value == pytest.approx((rows.truth == rows.decision).mean())
    assert accuracy.low <= accuracy.value <= accuracy.high and results.synthetic
    with pytest.raises(dysgrade.UserError, match="Its runs: mine"):
        dysgrade.load_results("mien", finished_project.folder)
    script = (
        "import dysgrade, sys; dysgrade.load_results('mine', sys.argv[1]).metrics;"
        "dysgrade.run_study; print({'torch', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, finished_project.folder]
    assert subprocess.check_output(command, text=True) == "set()\n"
