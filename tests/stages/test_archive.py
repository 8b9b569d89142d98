"""The archive's promises, through the command, on a tiny study."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile

from dysgrade.archive.files import read_csv, read_json
from dysgrade.archive.stores import read_header
from dysgrade.cli import main


def test_a_run_writes_every_model_its_provenance_and_no_absolute_path(finished_project):
    summary = read_json(finished_project.results / "summary.json")
    models = summary["models"]
    subsets = [name for name in models if name.startswith("fusion") and "unreferenced" in name]
    assert len(subsets) == 15 and all(
        name.removesuffix("_unreferenced") in models for name in subsets
    )
    assert {"majority", "session_nested_permuted", "fusion_permuted", "dysgrade"} <= models.keys()
    assert (models["fusion"]["speaker"]["n"], models["fusion"]["utterance"]["n"]) == (8, 24)
    assert summary["synthetic"] is True
    for store in finished_project.folder.glob("stores/**/*.h5"):
        assert {"key", "inputs", "config_hash", "commit", "versions"} <= read_header(store).keys()
    for path in finished_project.files("results", "frozen"):
        assert str(finished_project.folder.parent) not in path.read_text()


def test_another_seed_under_a_used_name_is_refused_and_changes_no_file(project, capsys):
    before = project.files()
    assert main(project.arguments("--set", "seed=7")) == 1
    assert "settings.seed: 42 -> 7" in (message := capsys.readouterr().err)
    assert "--name" in message and "--refreeze" in message
    assert project.files() == before


def test_a_new_name_repeats_no_feature_and_diff_compares_the_runs(project, capsys):
    before = project.files("stores/shards")
    changes = ("--name", "other", "--set", "seed=7", "--set", 'models=["dysgrade"]')
    assert project.run(*changes) == 0
    assert project.files("stores/shards") == before
    assert main(["diff", "mine", "other", "--out", str(project.folder)]) == 0
    assert "seed: 42 -> 7" in (text := capsys.readouterr().out) and "dysgrade, per speaker" in text


def test_the_same_audio_as_flac_passes_the_guard(project):
    table = project.table()
    for path in map(project.manifest.parent.joinpath, table.path):
        soundfile.write(path.with_suffix(".flac"), *soundfile.read(path, dtype="int16"))
    table.assign(path=table.path.str.replace(".wav", ".flac")).to_csv(project.manifest, index=False)
    before = project.files("stores/shards", "frozen")
    assert project.run(stages=(1, 2, 3, 4)) == 0
    assert project.files("stores/shards", "frozen") == before


def test_a_stage_names_the_stage_that_it_needs(project, capsys):
    shutil.rmtree(project.folder / "stores" / "shards" / "encoded")
    assert project.run(stages=[6]) == 1
    assert "make stage-4" in capsys.readouterr().err


def test_bad_recordings_are_excluded_with_reasons_and_shared_audio_is_named(project, capsys):
    table, folder = project.table(), project.manifest.parent
    (folder / "empty.wav").touch()
    (folder / "text.wav").write_text("no audio here")
    soundfile.write(folder / "silent.wav", np.zeros(8000), 16_000)
    shutil.copy(folder / table.path[0], folder / "copy.wav")
    names = ["empty.wav", "gone.wav", "silent.wav", "text.wav", "copy.wav"]
    added = table.iloc[[-1] * 5].assign(path=names)
    pd.concat([table, added]).to_csv(project.manifest, index=False)
    assert main(["check", str(project.manifest)]) == 0
    assert "silent.wav: silent" in capsys.readouterr().out
    assert project.run("--refreeze", "--set", 'models=["dysgrade"]') == 0
    reasons = read_csv(project.results / "exclusions.csv").set_index("path").reason
    expected = dict(zip(names, ["empty", "missing", "silent", "unreadable"], strict=False))
    assert reasons.str.partition(":")[0].to_dict() == expected
    audit = read_json(project.results / "audit.json")
    assert audit["duplicates"] == [[table.speaker[0], table.speaker.iloc[-1], 1]]
    assert sum(row["excluded"] for row in audit["per_class"]) == 4


def test_a_class_of_one_is_refused_until_it_is_merged(project, capsys):
    table = project.table()
    lost = table.speaker[table.label == "Low"].iloc[0]
    table[(table.speaker != lost) & (table.control == "0")].to_csv(project.manifest, index=False)
    assert project.run("--name", "few") == 1
    advice = capsys.readouterr().err.split("--set '")[1].split("'")[0]
    assert project.run("--name", "few", "--set", advice, "--set", "folds.smoke=true") == 0
    results = project.folder / "results" / "few-smoke"
    assert read_json(results / "corpus.json")["classes"] == ["Very Low", "Mid", "High"]
    assert read_json(results / "reference.json")["reason"] == "the corpus has no controls"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "nowhere"], "nowhere does not exist"),
        (["--set", "encoders.base.checkpoint=./nowhere"], "checkpoint folder"),
        (["--name", "../up"], "cannot name a run"),
        (["--name", "minsk"], "git tracks"),
    ],
)
def test_a_mistake_gets_a_message_before_any_work(project, capsys, arguments, message):
    before = project.files()
    assert project.run(*arguments) == 1
    assert message in capsys.readouterr().err
    assert project.files() == before


def test_git_sees_nothing_of_a_users_run(project):
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    status = subprocess.check_output(
        ["git", "status", "--porcelain"], cwd=project.folder, text=True
    )
    assert status.splitlines() == ["?? corpus/", "?? mine.toml"]


def test_a_held_out_speakers_audio_changes_no_choice_of_their_fold(project):
    folds = read_csv(project.results / "folds.csv").query("repeat == 0 and fold == 0")
    table = project.table()
    for path in table.path[table.speaker == folds.speaker.iloc[0]]:
        shutil.copy(project.manifest.parent / table.path[0], project.manifest.parent / path)
    assert project.run("--name", "other", stages=range(1, 7)) == 0
    own = "repeat == 0 and fold == 0"
    for path in project.results.glob("choices/*.csv"):
        other = project.folder / "results" / "other" / "choices" / path.name
        # Other folds decide which columns the file has.
        rows = [read_csv(file).query(own).iloc[0] for file in (path, other)]
        first, second = (row[row.notna() & (row != "")].to_dict() for row in rows)
        assert first == second
    for model in ("session_nested", "fusion", "dysgrade"):
        a, b = (
            read_csv(project.folder / "results" / run / "predictions" / f"{model}.csv")
            for run in ("mine", "other")
        )
        companions = f"{own} and speaker != '{folds.speaker.iloc[0]}'"
        assert len(a.query(companions)) and a.query(companions).equals(b.query(companions))
        assert not a.equals(b)


def test_the_how_to_adds_a_feature_without_an_encoder_pass(project, capsys):
    recordings = read_csv(project.results / "recordings.csv")
    grade = recordings.speaker.map(
        read_csv(project.results / "speakers.csv").set_index("speaker")["rank"]
    )
    table = pd.DataFrame({"recording": recordings.recording, "mine": grade.fillna(4)})
    table.to_csv(extra := project.folder / "extra.csv", index=False)
    before = project.files("stores/shards")
    assert project.run("--name", "idea", "--set", f"extra_features={extra}") == 0
    assert project.files("stores/shards") == before
    assert (project.folder / "results" / "idea" / "predictions" / "fusion_extra.csv").is_file()
    capsys.readouterr()
    assert main(["diff", "mine", "idea", "--out", str(project.folder)]) == 0
    assert "  fusion, per utterance" in capsys.readouterr().out


def test_the_paper_is_rebuilt_without_corpus_or_stores(project):
    expected = (project.folder / "paper" / "private" / "paper.pdf").read_bytes()
    for folder in ("corpus", "stores", "paper"):
        shutil.rmtree(project.folder / folder)
    assert main(["run", "--stage", "9", "--out", str(project.folder)]) == 0
    assert (project.folder / "paper" / "private" / "paper.pdf").read_bytes() == expected
