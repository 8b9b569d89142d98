from collections import Counter

import pytest

from dysgrade.corpora.published.minsk import read_minsk
from dysgrade.errors import UserError

TABLE = "ID,Sex,Age,J1_a,Diagnosis (ALS)\n24,M,58,0.5,1\n24,F,40,0.25,0\n"


def test_one_number_in_both_groups_is_two_people(tmp_path):
    root = tmp_path / "download"
    (root / "HC").mkdir(parents=True)
    (root / "HC/999_a.wav").touch()
    (root / "Minsk2020_ALS_dataset.csv").write_text(TABLE)
    corpus = read_minsk(tmp_path)
    assert [(s.speaker, s.visit.label, s.visit.age, s.sex) for s in corpus.speakers] == [
        ("ALS-024", "ALS", 58, "m"),
        ("HC-024", "healthy", 40, "f"),
    ]
    assert (corpus.recordings[3].path, corpus.recordings[3].task) == (root / "HC/024_i.wav", "i")
    assert corpus.features.to_dict() == {"j1_a": {"ALS-024": 0.5, "HC-024": 0.25}}
    assert [exclusion.path.name for exclusion in corpus.exclusions] == ["999_a.wav"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("24,M,58,0.5,1", "ALS-024 twice"), ("3,M,58,0.5,2", "line 4"), ("x,M,58,0.5,1", "line 4")],
)
def test_a_changed_table_is_refused(tmp_path, line, message):
    (tmp_path / "Minsk2020_ALS_dataset.csv").write_text(TABLE + line)
    with pytest.raises(UserError, match=message):
        read_minsk(tmp_path)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="not one copy of Minsk"):
        read_minsk(tmp_path)


def test_the_published_corpus(real_data):
    corpus = read_minsk(real_data / "minsk2020")
    assert Counter(s.visit.label for s in corpus.speakers) == {"ALS": 31, "healthy": 33}
    assert sum(r.path.is_file() for r in corpus.recordings) == 128 and not corpus.exclusions
    assert corpus.features.shape == (64, 131) and corpus.features.notna().all(axis=None)
