import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import soundfile
from pydantic import ValidationError

from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.published.sand import read_sand
from dysgrade.corpora.records import GENERATED_MARKER
from dysgrade.corpora.synthetic.demo_vowels import generate_demo_vowels
from dysgrade.features.voice.measures import voice
from dysgrade.studies.demo_vowels import DemoVowels


def generate(folder, **settings):
    generate_demo_vowels(DemoVowels(**settings), folder)
    return read_sand(folder)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("demo"))


def age_correlation(corpus):
    pairs = [
        (s.visit.age, corpus.classes.index(s.visit.label)) for s in corpus.speakers if s.visit.label
    ]
    return np.corrcoef(np.transpose(pairs))[0, 1]


def test_it_has_sands_layout(corpus):
    counts = Counter(speaker.visit.label for speaker in corpus.speakers)
    assert [counts[label] for label in (*corpus.classes, "")] == [4, 6, 8, 10, 12, 5]
    for split in ("train", "validation"):
        assert {s.visit.label for s in corpus.speakers if s.split == split} == set(corpus.classes)
    assert {soundfile.info(r.path).samplerate for r in corpus.recordings} == {8000}
    assert not corpus.exclusions and not corpus.notes
    assert pd.read_excel(corpus.root / "sand_task1_test.xlsx")["ID"].dtype == int
    assert json.loads((corpus.root.parent / GENERATED_MARKER).read_text())["seed"] == 1


@pytest.mark.parametrize(("task", "key"), [("a", "hnr"), ("ta", "syllable_rate")])
def test_the_severe_class_sounds_worse_than_the_healthy(corpus, task, key):
    def values(label):
        names = {s.speaker for s in corpus.speakers if s.visit.label == label}
        paths = [r.path for r in corpus.recordings if r.speaker in names and r.task == task]
        return [voice(Clip(read_sound(path).resampled(), task=task))[key] for path in paths]

    assert np.max(values("Severe")) < np.min(values("Healthy"))


def test_age_follows_the_class_only_when_planted(corpus, tmp_path):
    assert abs(age_correlation(corpus)) < 0.15
    assert age_correlation(generate(tmp_path, age_follows_class=True, seconds=0.5)) < -0.9


def test_the_seed_decides_the_audio(tmp_path):
    def audio(name, seed):
        tiny = {"class_sizes": [1] * 5, "test_subjects": 0, "seconds": 0.5}
        return [
            r.path.read_bytes() for r in generate(tmp_path / name, seed=seed, **tiny).recordings
        ]

    assert audio("first", 1) == audio("again", 1) != audio("other", 2)


def test_more_subjects_than_ids_are_refused():
    with pytest.raises(ValidationError, match="at most 1000"):
        DemoVowels(test_subjects=1000)
