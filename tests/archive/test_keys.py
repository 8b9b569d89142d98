from importlib import metadata

import pytest

from dysgrade.archive import keys
from dysgrade.archive.imports import Sources
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.kinds import KINDS
from dysgrade.models.catalogue import METHODS
from dysgrade.studies.loading import load_study

SOURCES = Sources({"dysgrade": keys.PACKAGE, "dysgrade.stages": keys.STAGES})


def feature_sets():
    checkpoints = {name: Checkpoint("", keys.PACKAGE, "") for name in ("base", "whisper")}
    vars(checkpoints["whisper"])["is_whisper"] = True
    for study in map(load_study, ("words", "vowels")):
        speech = KINDS[study.speech](study, checkpoints)
        yield from (*speech.feature_sets, *(speech.network_inputs or ()))


def test_no_two_measures_share_a_key():
    functions = {each.function for each in feature_sets()}
    assert len({keys.code_key(function) for function in functions}) == len(functions) > 8


def test_the_version_of_every_library_that_the_stages_reach_is_known():
    stages = [f"dysgrade.stages.{path.stem}.main" for path in keys.STAGES.glob("*.py")]
    code = [*stages, *map(keys.name_of, METHODS.values()), *(s.function for s in feature_sets())]
    libraries = SOURCES.reach(code).libraries
    assert {"parselmouth", "sklearn", "torch", "av"} <= libraries
    assert not [name for name in libraries if not keys._distributions().get(name)]


def test_a_librarys_version_enters_only_the_keys_of_code_that_uses_it(monkeypatch):
    names = [f"dysgrade.features.voice.descriptors.{name}" for name in ("egemaps", "spectral")]
    before = list(map(keys.code_key, names))
    monkeypatch.setattr(keys, "_key_of_definition", keys._key_of_definition.__wrapped__)
    monkeypatch.setattr(
        keys, "version_of", lambda n: "9" if n == "opensmile" else metadata.version(n)
    )
    assert [key == keys.code_key(name) for key, name in zip(before, names, strict=True)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("code", "reached"),
    [
        ("models.hyb_dysnet.method.HybDysNet", "corpora.published.sand.submission_table"),
        ("models.dysgrade.method.Dysgrade", "corpora.published.sand.submission_table"),
        ("pipeline.network.training.train", "pipeline.network.training.load_utterances"),
        ("pipeline.network.training.train", "models.network.losses.coral_loss"),
    ],
)
def test_a_key_covers_code_in_other_folders(code, reached):
    assert f"dysgrade.{reached}" in SOURCES.reach([f"dysgrade.{code}"]).code
