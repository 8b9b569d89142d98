import math

import pytest

from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError


def kaldi(folder, wav="01 a b.wav\r\n02\tc.wav\n\n", **files):
    for name, text in {"wav.scp": wav, "utt2spk": "01 007\n02 007\n", **files}.items():
        (folder / name).write_text(text)
    return read_manifest(folder)


def test_every_file(tmp_path):
    corpus = kaldi(
        tmp_path, text="01 GOOD DAY\n", utt2task="02 a\n", utt2score="01 4\n02 7\n",
        spk2age="007 61\n", spk2gender="007 F\n", spk2label="007 very low\n7 high\n",
    )  # fmt: skip
    first, second = corpus.recordings
    assert (first.path, first.text, first.score) == (tmp_path / "a b.wav", "GOOD DAY", 4)
    assert second.task == "a"
    (one,) = corpus.speakers
    assert (one.speaker, one.visit.label, one.visit.score, one.visit.age, one.sex) == (
        "007",
        "very low",
        5.5,
        61,
        "f",
    )
    assert corpus.notes == ("spk2label lists speakers who are not in utt2spk: 7.",)
    assert kaldi(tmp_path, spk2score="007 6\n", spk2control="007 yes").speakers[0].visit.score == 6
    assert kaldi(tmp_path).speakers[0].control


def test_segments(tmp_path):
    corpus = kaldi(
        tmp_path, "r a.wav\n", segments="01 r 0 1.5\n02 r 2 -1\n03 gone 0 1\n",
        utt2spk="01 s\n02 s\n03 s\n",
    )  # fmt: skip
    first, second = corpus.recordings
    assert (first.start, first.end, second.start) == (0, 1.5, 2)
    assert math.isnan(second.end)
    assert [e.reason for e in corpus.exclusions] == ["missing: no audio is listed for 03"]


def test_a_pipe_is_refused_and_not_run(tmp_path):
    with pytest.raises(UserError, match="01 is a shell pipe"):
        kaldi(tmp_path, f"01 touch {tmp_path}/ran | \n")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"utt2spk": "01 s\n"}, "no speaker for 02"),
        ({"spk2label": "007 a\n007 b\n"}, r"'a' \(line 1\) and 'b' \(line 2\)"),
        ({"segments": "01 01 0\n"}, "segments, line 1"),
        ({"segments": "01 01 2 1\n"}, "segments, line 1"),
        ({"spk2score": "007 good\n"}, "spk2score.*'good'"),
    ],
)
def test_faults_are_named(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        kaldi(tmp_path, **files)


def test_real_folder(real_data):
    corpus = read_manifest(real_data / "speechocean")
    assert (len(corpus.recordings), len(corpus.speakers)) == (1340, 67)
    assert all(r.path.is_file() and r.text and r.score >= 0 for r in corpus.recordings)


def test_ids_that_differ_in_case_are_one_speaker(tmp_path):
    files = {"utt2spk": "01 P1\n02 p1\n", "spk2label": "p1 mild\n", "spk2age": "P1 67y\n"}
    corpus = kaldi(tmp_path, **files)
    assert [(s.speaker, s.visit.label, s.visit.age) for s in corpus.speakers] == [
        ("P1", "mild", 67)
    ]
    assert {recording.speaker for recording in corpus.recordings} == {"P1"}
    with pytest.raises(UserError, match=r"'mild' \(line 1\) and 'severe' \(line 2\)"):
        kaldi(tmp_path, **files | {"spk2label": "p1 mild\nP1 severe\n"})


def test_no_value_is_no_class(tmp_path):
    assert kaldi(tmp_path, spk2label="007 NA\n").speakers[0].visit.label == ""


@pytest.mark.parametrize(("tag", "language"), [("en\n", "en"), ("nl_BE\r\n\r\n", "nl"), ("", "")])
def test_the_language_file(tmp_path, tag, language):
    assert kaldi(tmp_path, language=tag).language == language


@pytest.mark.parametrize("start", ["recipe/data/train", "recipe/data", "recipe", "working"])
def test_where_relative_paths_start(tmp_path, monkeypatch, start):
    folder, audio = tmp_path / "recipe/data/train", tmp_path / start / "WAVE"
    for made in (folder, audio, tmp_path / "working"):
        made.mkdir(parents=True, exist_ok=True)
    (audio / "a.WAV").touch()
    monkeypatch.chdir(tmp_path / "working")
    corpus = kaldi(folder, "01 WAVE/a.WAV\n02 WAVE/gone.WAV\n")
    assert [r.path for r in corpus.recordings] == [audio / "a.WAV", audio / "gone.WAV"]


def test_a_path_that_could_be_two_files_is_refused(tmp_path, monkeypatch):
    for folder in (tmp_path / "one", tmp_path / "other"):
        folder.mkdir()
        (folder / "c.wav").touch()
    monkeypatch.chdir(tmp_path / "other")
    with pytest.raises(UserError, match=r"c\.wav is both"):
        kaldi(tmp_path / "one")
