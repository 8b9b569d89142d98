"""The two generated studies, small, each with a planted fault for the audit to name."""

import numpy as np
import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import main
from dysgrade.models.hyb_dysnet.ensemble import Ensemble


def run(study, out, *settings, stages=(1, 2, 3, 4, 5, 6, 8)):
    options = [word for setting in settings for word in ("--set", setting)]
    for stage in stages:
        arguments = ["run", study, "--out", str(out), "--workers", "1", "--stage", str(stage)]
        assert main([*arguments, *options]) == 0
    return out / "results" / study


def test_noise_that_follows_the_class_is_named(tmp_path):
    results = run(
        "demo-words",
        tmp_path,
        "corpus.demo_words={prompts = 4, controls = 0, noise_follows_class = true}",
        *("encoders=[]", "acoustics=[]", 'models=["session_nested", "dysgrade"]'),
    )
    audit = read_json(results / "audit.json")
    assert "noise" in audit["faults"] and "age_sex" not in audit["faults"]
    assert any("Background noise alone predicts the class" in line for line in audit["findings"])
    assert "no recogniser" in read_json(results / "skipped" / "session_nested.json")["reason"]


def test_age_that_follows_the_class_is_named(tmp_path):
    planted = "corpus.demo_vowels={seconds = 0.6, test_subjects = 0, age_follows_class = true}"
    results = run("demo-vowels", tmp_path, planted, "encoders=[]", "acoustics=[]", "models=[]")
    assert read_json(results / "audit.json")["faults"] == ["age_sex"]


def test_sands_layout_runs_to_a_submission_with_a_missing_recording(tmp_path, tiny_checkpoint):
    small = "corpus.demo_vowels={class_sizes = [2, 2, 2, 2, 3], test_subjects = 2, seconds = 0.8}"
    checkpoint = f"checkpoint={tiny_checkpoint}"
    run("demo-vowels", tmp_path, small, f"encoders.base.{checkpoint}", stages=[1])
    (corpus,) = tmp_path.glob("stores/corpora/*")
    min(corpus.glob("**/training/rhythmPA/*.wav")).unlink()
    settings = ["hyb_dysnet.rounds=3", "folds.k=3", "folds.repeats=1", "audit.permutations=19"]
    settings += [f"encoders.xls-r.{checkpoint}", f"corpus.path={corpus}"]
    settings += ["degraded={copies_per_speaker=0, stress_speakers=0}"]

    results = run("sand", tmp_path, *settings, stages=(1, 2, 3, 4, 5, 6, 8, 9))

    for name in ("submission.csv", "submission_hyb_dysnet.csv"):
        submission = pd.read_csv(results / name)
        assert list(submission) == ["ID", "CLASS"] and len(submission) == 2
        assert submission.CLASS.between(1, 5).all()
    summary = read_json(results / "summary.json")
    assert summary["synthetic"] is True
    assert summary["models"]["hyb_dysnet"]["utterance"]["n"] == 11 * 8 - 1
    assert summary["models"]["dysgrade"]["speaker"]["n"] == 11
    assert 0 < summary["models"]["hyb_dysnet_official"]["speaker"]["n"] < 11
    for part in ("egemaps", "encoder", "spectral", "xgboost", "lightgbm", "logistic"):
        ablated = read_csv(results / "predictions" / f"hyb_dysnet_without_{part}.csv")
        assert not ablated.equals(read_csv(results / "predictions" / "hyb_dysnet.csv"))
    saved = {p.name: p.read_bytes() for p in tmp_path.glob("stores/runs/sand/hyb_dysnet/*")}
    voters = Ensemble.from_files(saved).voter_probabilities(np.zeros((1, 88 + 32 + 90)))
    assert voters["xgboost"].shape == (1, 5)
