"""Checkpoints are loaded and hashed once, and stay in memory only while something needs them."""

import gc
import json
import weakref
from pathlib import Path

import numpy as np
import pytest

import dysgrade
from audio_files import voice
from dysgrade.features.encoders import checkpoints, holding, matching, states
from dysgrade.models.dysgrade.model_file import parse_model
from tiny_encoder import save_tiny_checkpoint

COMMITTED = Path(__file__).parents[2] / "results/demo-words/model.json"
RATE = 16_000
TAKES = [np.pad(voice(0.5), RATE // 4)] * 2
TWO_SPEAKERS = {"text": "yes", "speaker": ["a", "b"]}


@pytest.fixture
def model(tmp_path):
    """A model with two encoders, whose checkpoints are in `tmp_path`."""
    values = json.loads(COMMITTED.read_text())
    first, encoders, revisions = values["features"]["encoders"][0], [], {}
    for name, spread in (("one", 0.1), ("two", 0.2)):
        folder = save_tiny_checkpoint(tmp_path / name, initializer_range=spread)
        encoders.append(first | {"name": name, "checkpoint": name})
        revisions[name] = checkpoints.revision_of(folder)
    values["features"]["encoders"], values["revisions"] = encoders, revisions
    return parse_model(json.dumps(values).encode(), "model.json")


def counted(monkeypatch, module, name):
    folders, function = [], getattr(module, name)

    def counting(folder, *arguments):
        folders.append(folder.name)
        return function(folder, *arguments)

    monkeypatch.setattr(module, name, counting)
    return folders


def test_two_encoders_are_loaded_and_hashed_once_for_all_speakers_and_calls(
    model, tmp_path, monkeypatch
):
    loads = counted(monkeypatch, states, "load_encoder")
    hashes = counted(monkeypatch, matching, "revision_of")
    for _ in range(2):
        found = dysgrade.assess_arrays(TAKES, RATE, model, checkpoint=tmp_path, **TWO_SPEAKERS)
        assert found.recordings.cer.notna().all()
    assert loads == hashes == ["one", "two"]


def test_an_assessor_holds_its_encoders_while_it_lives_and_a_study_only_the_last(
    model, tmp_path, tiny_checkpoint, monkeypatch
):
    loads = counted(monkeypatch, states, "load_encoder")
    assessor = dysgrade.Assessor(model, checkpoint=tmp_path)
    assessor.assess_arrays(TAKES, RATE, **TWO_SPEAKERS)
    held = [
        weakref.ref(states.loaded_encoder(tmp_path / name, revision, "float32"))
        for name, revision in model.revisions.items()
    ]
    states.loaded_encoder(tiny_checkpoint, "another", "float32")
    assessor.assess_arrays(TAKES, RATE, **TWO_SPEAKERS)
    assert loads == ["one", "two", tiny_checkpoint.name]

    del assessor
    gc.collect()
    assert [encoder() is not None for encoder in held] == [False, True]
    holding.let_go()
    assert held[1]() is None


def test_without_hold_one_visit_never_has_two_encoders_in_memory(model, tmp_path, monkeypatch):
    loaded, alive, load = [], [], states.load_encoder

    def watched(*arguments):
        alive.append(sum(encoder() is not None for encoder in loaded))
        loaded.append(weakref.ref(encoder := load(*arguments)))
        return encoder

    monkeypatch.setattr(states, "load_encoder", watched)
    assessor = dysgrade.Assessor(model, checkpoint=tmp_path, hold=False)
    assert assessor.assess_arrays(TAKES, RATE, text="yes").recordings.cer.notna().all()
    assert alive == [0, 0]
    assessor.assess_arrays(TAKES, RATE, **TWO_SPEAKERS)  # several visits load each once at most
    assert len(loaded) <= 4


def test_a_checkpoint_that_changes_under_an_assessor_is_refused(model, tmp_path):
    assessor = dysgrade.Assessor(model, checkpoint=tmp_path)
    assessor.assess_arrays(TAKES[0], RATE, text="yes")
    with (tmp_path / "two/config.json").open("a") as config:
        config.write("\n")
    with pytest.raises(dysgrade.UserError, match="would give other scores"):
        assessor.assess_arrays(TAKES[0], RATE, text="yes")


def test_a_model_is_written_with_the_keys_that_it_was_read_with():
    model, values = dysgrade.load_model(COMMITTED), json.loads(COMMITTED.read_text())
    written = model.model_dump(mode="json")
    assert written.keys() == values.keys()
    assert model.regions and written["envelopes"] == values["envelopes"]
