"""Stage 7 through the command, on generated words and a tiny encoder."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from dysgrade.archive.files import read_csv, read_json
from dysgrade.archive.stores import read_store
from dysgrade.cli import main
from dysgrade.models.network.trainer import Trainer

SETTINGS = [
    "corpus.demo_words={prompts=3, controls=1, speakers_per_class=3}",
    "folds.smoke=true",
    "network={recordings_per_speaker=2, batch_size=6, epochs=1, first_eligible_round=1}",
]
RUN = "trial-smoke"


def arguments(out, checkpoint, stage, *settings):
    every = [*SETTINGS, f"encoders=[{{name='base', checkpoint='{checkpoint}'}}]", *settings]
    options = ["--out", str(out), "--name", "trial", "--stage", str(stage), "--workers", "1"]
    return ["run", "demo-words", *options, *(f"--set={setting}" for setting in every)]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, tiny_checkpoint):
    out = tmp_path_factory.mktemp("prepared")
    for stage in (1, 2, 3, 4):
        assert main(arguments(out, tiny_checkpoint, stage)) == 0
    return out


@pytest.fixture(scope="module")
def trained(prepared, tmp_path_factory, tiny_checkpoint):
    out = shutil.copytree(prepared, tmp_path_factory.mktemp("trained"), dirs_exist_ok=True)
    assert main(arguments(out, tiny_checkpoint, 7)) == 0
    return out


@pytest.fixture
def stage_7(tmp_path, tiny_checkpoint):
    return lambda *settings: main(arguments(tmp_path, tiny_checkpoint, 7, *settings))


def results(out):
    return out / "results" / RUN / "network"


def contents(out):
    return {path.name: path.read_bytes() for path in results(out).rglob("*.*")}


def test_each_fold_leaves_its_files_and_the_results_gather_them(trained):
    status = read_json(results(trained) / "status.json")["gated_fusion"]
    assert (status["complete"], status["folds_done"], status["synthetic"]) == (True, 4, True)
    table = read_csv(results(trained) / "predictions" / "gated_fusion.csv")
    assert table.level.value_counts().to_dict() == {"utterance": 8, "speaker": 4}
    gates = read_csv(results(trained) / "gates.csv").set_index("label")
    labels = read_csv(trained / "results" / RUN / "speakers.csv").set_index("speaker").label
    folders = sorted(trained.glob("stores/runs/*/network/gated_fusion-*/fold-*"))
    assert len(folders) == 4 and len(read_csv(results(trained) / "curves.csv")) == 4 * 2
    for folder in folders:
        rows, own = read_store(folder / "outputs.h5"), read_csv(folder / "predictions.csv")
        label = labels[own.speaker[0]]
        assert [row["recording"] for row in rows] == list(own.recording[own.level == "utterance"])
        assert [rows[0][name].shape for name in ("fused", "learned")] == [(256,), (128,)]
        mean_gates = np.mean([row["gates"] for row in rows], axis=0)
        assert list(gates.loc[label])[1:] == pytest.approx(mean_gates, abs=1e-5)
        assert read_csv(folder / "confusion.csv").set_index("label").loc[label].sum() == 2
        assert read_json(folder / "metrics.json")["utterance"]["n"] == 2
        assert list(folder.glob("tensorboard/events.*"))


def test_a_finished_stage_does_not_import_torch(trained, tiny_checkpoint):
    script = "import sys, dysgrade.cli as c; sys.exit(c.main() or 'torch' in sys.modules)"
    command = [sys.executable, "-c", script, *arguments(trained, tiny_checkpoint, 7)]
    assert subprocess.run(command).returncode == 0


def test_a_capped_run_is_incomplete_until_resumed(prepared, trained, tmp_path, stage_7, capsys):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    for cap, steps in (("network.max_hours=1e-9", 0), ("network.max_steps=3", 3)):
        assert stage_7(cap) == 0
        status = read_json(results(tmp_path) / "status.json")["gated_fusion"]
        assert (status["complete"], status["steps"]) == (False, steps)
        assert not list(results(tmp_path).glob("predictions/*"))
    printed = capsys.readouterr().out
    assert "INCOMPLETE (1 of 4 folds" in printed and "s a step" in printed
    assert stage_7() == 0
    assert contents(tmp_path) == contents(trained)


def test_a_later_ablation_keeps_results_whose_stores_are_gone(trained, tmp_path, stage_7):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "stores" / "runs" / RUN / "network")
    assert stage_7("network.models=ab2") == 0
    before, after = contents(trained), contents(tmp_path)
    assert after["gated_fusion.csv"] == before["gated_fusion.csv"]
    assert "ab2_acoustic_only.csv" in after
    assert len(read_json(results(tmp_path) / "status.json")) == 2
    for name in ("curves.csv", "gates.csv"):
        assert set(before[name].splitlines()) < set(after[name].splitlines())


def test_a_complete_result_stands_while_it_is_trained_again(trained, tmp_path, stage_7):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "stores" / "runs" / RUN / "network")
    assert stage_7("network.max_steps=3") == 0
    assert contents(tmp_path) == contents(trained)


def test_folds_on_dask_equal_the_local_ones(prepared, trained, tmp_path, tiny_checkpoint, cluster):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    assert main([*arguments(tmp_path, tiny_checkpoint, 7), "--scheduler", cluster[0]]) == 0
    assert contents(tmp_path) == contents(trained)


def test_a_failed_fold_spares_the_others_but_fails_the_run(
    prepared, tmp_path, stage_7, monkeypatch, capsys
):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    step = Trainer.step

    def overflow_in_the_first_fold(trainer):
        if 0 in trainer.fold.split.test:
            raise torch.OutOfMemoryError
        step(trainer)

    monkeypatch.setattr(Trainer, "step", overflow_in_the_first_fold)
    assert stage_7() == 1
    assert "fold 0 of gated_fusion failed (out of memory)" in capsys.readouterr().err
    status = read_json(results(tmp_path) / "status.json")["gated_fusion"]
    assert (status["complete"], status["folds_done"], len(status["retries"])) == (False, 3, 2)
    assert not list(results(tmp_path).glob("predictions/*"))
