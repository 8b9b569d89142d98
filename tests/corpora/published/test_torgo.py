import shutil

import pytest

from dysgrade.corpora.published.torgo import read_torgo
from dysgrade.errors import UserError

BOTH = ("wav_arrayMic", "wav_headMic")
TAKES = {
    "F/F01/Session1/0001": ("stick\r\n", BOTH),
    "F/F01/Session1/0002": ("[say Ah-P-Eee repeatedly]", BOTH),
    "F/F01/Session1/0003": ("tear [as in tear up that paper]", BOTH[:1]),
    "F/F01/Session1/0004": ("input/images/kitchen.jpg", BOTH[:1]),
    "F/F01/Session1/0005": ("xxx\r", BOTH[:1]),
    "F/F01/Session1/0006": ("lost", ()),
    "F/F01/Session1/0007": (None, BOTH[1:]),
    "M01/Session2_3/0001": ("The quick\rbrown fox.", BOTH[1:]),
    "MC/MC02/Session1/0001": (None, BOTH[:1]),
    "MC/MC02/Session2/0001": ("tear [as in tear in your eye]", BOTH[1:]),
}


@pytest.fixture
def torgo(tmp_path):
    for take, (prompt, microphones) in TAKES.items():
        session, number = take.rsplit("/", 1)
        files = {f"{mic}/{prefix}{number}.wav": "" for mic in microphones for prefix in ("", "._")}
        for name, text in (files | ({f"prompts/{number}.txt": prompt} if prompt else {})).items():
            (tmp_path / session / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / session / name).write_bytes(text.encode())
    return tmp_path


def test_recordings(torgo):
    recordings = read_torgo(torgo).recordings
    assert [(r.recording, r.take, r.text) for r in recordings] == [
        ("F01/Session1/0001/array", "F01/Session1/0001", "stick"),
        ("F01/Session1/0001/head", "F01/Session1/0001", "stick"),
        ("F01/Session1/0003/array", "F01/Session1/0003", "tear"),
        ("M01/Session2_3/0001/head", "M01/Session2_3/0001", "The quick brown fox."),
        ("MC02/Session2/0001/head", "MC02/Session2/0001", "tear"),
    ]
    assert recordings[2].prompt != recordings[4].prompt


def test_exclusions_and_speakers(torgo):
    corpus = read_torgo(torgo)
    assert [(e.speaker, e.path.name, e.reason) for e in corpus.exclusions] == [
        *[("F01", "0002.wav", "no prompt: an instruction in brackets")] * 2,
        ("F01", "0004.wav", "no prompt: a picture is described"),
        ("F01", "0005.wav", "no prompt: marked xxx"),
        ("F01", "0006.txt", "missing: no audio of it"),
        ("F01", "0007.wav", "no prompt: its file is missing or empty"),
        ("MC02", "0001.wav", "no prompt: its file is missing or empty"),
    ]
    assert [(s.visit.label, s.control, s.sex) for s in corpus.speakers] == [
        ("moderate", False, "f"),
        ("severe", False, "m"),
        ("", True, "m"),
    ]
    assert corpus.classes == ("mild", "moderate", "severe")


def test_a_second_copy_and_a_wrong_folder_are_refused(torgo):
    shutil.copytree(torgo / "M01", torgo / "M/M01")
    with pytest.raises(UserError, match="Remove one copy"):
        read_torgo(torgo)
    with pytest.raises(UserError, match="holds no recordings"):
        read_torgo(torgo / "M01/Session2_3/prompts")
