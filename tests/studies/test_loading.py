import pytest

from dysgrade.errors import UserError
from dysgrade.studies.loading import PUBLIC_RUNS, built_in_studies, load_study


@pytest.mark.parametrize("name", built_in_studies())
def test_every_built_in_study_loads_and_only_public_ones_may_be_tracked(name):
    study = load_study(name)
    assert study.name == name
    assert study.headline in study.models
    assert study.public_as == (name if name in PUBLIC_RUNS else "")


def test_overrides_are_toml_values_or_bare_words():
    changes = ["seed=7", "encoders.large.checkpoint=/a b/c", "labels.classes=[1, 2]"]
    study = load_study("uaspeech", changes)
    assert (study.seed, study.encoders[1].checkpoint) == (7, "/a b/c")
    assert study.labels.classes == ("1", "2")


def test_a_file_extends_a_built_in_and_its_paths_start_at_its_folder(tmp_path):
    (path := tmp_path / "my study.toml").write_text('extends = "minsk"\n[corpus]\npath = "audio"')
    study = load_study(str(path))
    assert (study.name, study.public_as) == ("my-study", "")
    assert (study.corpus.reader, study.corpus.path) == ("minsk", str(tmp_path / "audio"))
    assert study.in_use() == load_study("minsk").in_use()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("sede=7", "Unknown setting 'sede'"),
        ("encoders.huge.precision=float32", "Unknown setting 'encoders.huge.precision'"),
        ("folds.k=one", "Setting 'folds.k'"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(UserError, match=message):
        load_study("words", [change])


def test_a_vowel_model_without_features_is_refused():
    with pytest.raises(UserError, match="dysgrade needs an encoder"):
        load_study("vowels", ["encoders=[]", "acoustics=[]"])
