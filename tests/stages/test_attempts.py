"""What a study makes of takes that are trimmed, abandoned or empty."""

from argparse import Namespace
from collections import Counter

import h5py
import numpy as np
import pandas as pd
import soundfile

from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import clean
from dysgrade.features.outcome import Cut, Outcome
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.paper.prose.material import sizes
from dysgrade.paper.results import load_results
from dysgrade.paper.tables.material import corpus_table
from dysgrade.pipeline.attempts import stored_attempts
from dysgrade.pipeline.inputs import stored_folding
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.studies.loading import load_study

QUICK = ("--set", 'models=["dysgrade"]', "--set", "folds.repeats=1")
SPARING = "network.training_speakers=1"
TRIMMED = Outcome((Cut(0, 1600, "'go'"),), (1600, 9600))


def results_of(project, name, file):
    return read_csv(project.folder / "results" / name / file)


def first_graded(project):
    """A graded speaker, and their rows of the manifest."""
    table = project.table()
    speaker = table.speaker[table.control == "0"].iloc[0]
    return speaker, table.index[table.speaker == speaker]


def plant(monkeypatch, outcomes):
    """The tests' random recogniser hears no cue, so these are given, by their files."""

    def planted(speech, recordings, read):
        return [
            next((o for name, o in outcomes.items() if path.endswith(name)), Outcome())
            for path in recordings.path
        ]

    monkeypatch.setattr(PromptedSpeech, "outcomes", planted)


def network_plan(project, name):
    """After stages 1 and 4 of a run that can spare a speaker to validate the network."""
    assert project.run("--name", name, "--set", SPARING, stages=(1, 4)) == 0
    study = load_study(str(project.folder / "mine.toml"), [SPARING])
    with open_run(Request(study, project.folder, name=name)) as run:
        folds = stored_folding(run).repeats[0]
        return make_plan(stored_attempts(run), *run.speech.network_inputs, folds)


def test_a_trimmed_take_gives_what_the_same_part_gives_in_a_manifest(project, monkeypatch):
    table, (_, rows) = project.table(), first_graded(project)
    parts = table.assign(start="", end="")
    parts.loc[rows[0], ["start", "end"]] = "0.1", "0.6"
    parts.to_csv(project.manifest, index=False)
    assert project.run("--name", "by-hand", *QUICK, stages=range(1, 7)) == 0

    table.to_csv(project.manifest, index=False)
    plant(monkeypatch, {table.path[rows[0]]: TRIMMED})
    before = project.files("stores/shards")
    assert project.run("--name", "found", *QUICK) == 0
    by_hand, found = (
        results_of(project, n, "predictions/dysgrade.csv") for n in ("by-hand", "found")
    )
    np.testing.assert_allclose(found.score, by_hand.score, atol=1e-3)
    assert not np.allclose(
        found.score,
        results_of(project, "mine", "predictions/dysgrade.csv").score[: len(found)],
        atol=1e-3,
    )
    assert results_of(project, "found", "attempts.csv").cut.tolist() == ["'go' (0.0 to 0.1 s)"]

    # One take is measured again, with any degraded copy, and `clean` knows those shards.
    added = project.files("stores/shards").keys() - before.keys()
    counts = Counter(path.parent.name for path in added)
    assert counts.keys() == {"conditions", "encoded", "recogniser", "speech", "tracks"}
    assert counts["tracks"] == 1 and max(counts.values()) <= 2
    clean.main(Namespace(out=project.folder, dry_run=False))
    assert all(path.is_file() for path in added)


def test_an_abandoned_take_counts_as_its_speakers_worst(project, monkeypatch):
    table, (speaker, rows) = project.table(), first_graded(project)
    plant(monkeypatch, {table.path[rows[0]]: Outcome(attempted="", abandoned=True)})
    assert project.run("--name", "gave-up", *QUICK) == 0
    (listed,) = results_of(project, "gave-up", "attempts.csv").itertuples()
    assert listed.outcome == "abandoned" and listed.measured_as != listed.recording
    scores = results_of(project, "gave-up", "predictions/dysgrade.csv").set_index("recording").score
    assert scores[listed.recording] == scores[listed.measured_as]
    posterior = (
        results_of(project, n, "recogniser.csv").set_index("speaker").base_posterior
        for n in ("gave-up", "mine")
    )
    assert next(posterior)[speaker] != next(posterior)[speaker]


def test_takes_of_room_noise_are_left_out_and_a_speaker_with_no_other_gets_no_grade(project):
    table, (speaker, rows) = project.table(), first_graded(project)
    noise = np.random.default_rng(0).normal(0, 0.003, (4, 32_000))
    for number, samples in enumerate(noise):
        soundfile.write(project.manifest.parent / f"noise{number}.wav", samples, 16_000)
    added = table.loc[[rows[0]] * 4].assign(
        path=[f"noise{number}.wav" for number in range(4)], speaker=[speaker, "0", "0", "0"]
    )
    pd.concat([table, added]).to_csv(project.manifest, index=False)
    assert project.run("--name", "noisy", *QUICK, "--set", "folds.scheme=leave-one-out") == 0

    assert (
        results_of(project, "noisy", "attempts.csv").reason.tolist() == ["no speech was found"] * 4
    )
    predicted = results_of(project, "noisy", "predictions/dysgrade.csv")
    assert predicted.level.value_counts().to_dict() == {"speaker": 8, "utterance": 24}
    counts = read_json(project.folder / "results" / "noisy" / "audit.json")["per_class"]
    assert {row["label"]: row["left_out"] for row in counts if row["left_out"]} == {
        table.label[rows[0]]: 4
    }
    unchanged = [results_of(project, name, "recogniser.csv") for name in ("noisy", "mine")]
    pd.testing.assert_frame_equal(*unchanged, atol=1e-4)

    results = load_results(project.folder / "results" / "noisy", project.folder / "none.json")
    assert sizes(results).startswith("We used 30 recordings of 8 graded speakers")
    assert "We left out 4 takes" in sizes(results)
    assert {(row[1], row[2]) for row in corpus_table(results).printed()} == {("2", "6")}


def test_a_second_encoder_hears_the_trimmed_takes_before_a_stand_in_is_chosen(
    project, monkeypatch, tiny_checkpoint
):
    table, (_, rows) = project.table(), first_graded(project)
    table[table.control == "0"].to_csv(project.manifest, index=False)
    gave_up = Outcome(attempted="", abandoned=True)
    plant(monkeypatch, {table.path[rows[0]]: gave_up, table.path[rows[1]]: TRIMMED})
    one = f'checkpoint="{tiny_checkpoint}"'
    both = f'encoders=[{{name="base", {one}}}, {{name="other", {one}, precision="bfloat16"}}]'
    assert project.run("--name", "two", "--set", both, stages=(1, 2, 4)) == 0
    assert set(results_of(project, "two", "attempts.csv").outcome) == {"abandoned", "trimmed"}


def test_a_class_that_loses_its_takes_is_told_where_the_reasons_are(project, monkeypatch, capsys):
    table, (_, rows) = project.table(), first_graded(project)
    other = table.path[table.label == table.label[rows[0]]]
    lost = dict.fromkeys(other, Outcome(reason="no speech was found"))
    plant(monkeypatch, lost | {table.path[table.control == "1"].iloc[0]: Outcome(abandoned=True)})
    assert project.run("--name", "lost", stages=(1, 4)) == 1
    assert "attempts.csv says why" in capsys.readouterr().err
    assert (results_of(project, "lost", "attempts.csv").outcome == "left out").sum() == len(lost)


def test_cleaning_while_stage_4_is_outdated_keeps_trimmed_shards_and_training(project, monkeypatch):
    table, (_, rows) = project.table(), first_graded(project)
    whole = network_plan(project, "whole")
    plant(monkeypatch, {table.path[rows[0]]: TRIMMED})
    plan = network_plan(project, "cut")
    assert (plan.attempts.recordings.duration == 0.5).sum() == 1
    assert plan.key("gated_fusion") != whole.key("gated_fusion")
    (folder := plan.folder("gated_fusion", 0)).mkdir(parents=True)
    shards = project.files("stores/shards")

    store = plan.run.stores / "04_attempts.h5"
    with h5py.File(store, "r+") as written:
        written.attrs["key"] = '"of older code"'
    assert project.run("--name", "cut", "--set", SPARING, stages=[1]) == 0
    clean.main(Namespace(out=project.folder, dry_run=False))
    assert folder.is_dir() and project.files("stores/shards") == shards


def test_the_network_is_not_trained_again_for_a_file_that_it_never_hears(project):
    before, table = network_plan(project, "net").key("gated_fusion"), project.table()
    (project.manifest.parent / "broken.wav").write_bytes(b"no audio")
    pd.concat([table, table[:1].assign(path="broken.wav")]).to_csv(project.manifest, index=False)
    assert network_plan(project, "net").key("gated_fusion") == before
    assert len(results_of(project, "net", "exclusions.csv")) == 1


def test_a_study_with_the_originals_window_keeps_the_whole_span():
    assert not PromptedSpeech(load_study("uaspeech-published"), {}).attempt_inputs
    assert not load_study("words", ["front_end.whole_span=true"]).front_end.finds_attempts
    assert load_study(
        "words", ["front_end.window_s=4", "front_end.whole_span=false"]
    ).front_end.finds_attempts
