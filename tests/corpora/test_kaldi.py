import math

import pytest

from dysgrade.corpora.manifest import read_manifest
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
    assert (one.speaker, one.label, one.score, one.age, one.sex) == (
        "007",
        "very low",
        5.5,
        61,
        "f",
    )
    assert corpus.notes == ("spk2label lists speakers who are not in utt2spk: 7.",)
    assert kaldi(tmp_path, spk2score="007 6\n", spk2control="007 yes").speakers[0].score == 6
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
