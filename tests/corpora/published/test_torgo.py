import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
import soundfile

from dysgrade.cli import main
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


def test_two_microphones_count_as_one_take(tmp_path, capsys):
    corpus, rng = tmp_path / "TORGO", np.random.default_rng(0)
    patients = ("F03", "F04", "F01", "M05", "M01", "M02")
    for speaker, number, microphone in product(patients, ("0001", "0002"), BOTH):
        session = corpus / speaker / "Session1"
        for folder in ("prompts", microphone):
            (session / folder).mkdir(parents=True, exist_ok=True)
        (session / f"prompts/{number}.txt").write_text("stick")
        soundfile.write(session / microphone / f"{number}.wav", rng.uniform(-0.1, 0.1, 8000), 16000)
    (corpus / "F01/Session1/wav_arrayMic/0001.wav").write_bytes(b"RIFF and nothing more")
    (corpus / "F03/Session1/wav_arrayMic/0002.wav").unlink()
    for microphone in BOTH:
        (corpus / f"M01/Session1/{microphone}/0002.wav").write_bytes(b"")

    assert main(["check", str(corpus)]) == 0
    assert "torgo: 11 usable recordings (0.1 min) of 6 speakers" in capsys.readouterr().out
    settings = ["--set", "encoders=[]", "--set", 'models=["dysgrade"]', "--workers=1"]
    places = ["--data", str(corpus), "--out", str(tmp_path)]
    assert main(["run", "torgo", "--stage=1", *places, *settings]) == 0
    used = pd.read_csv(tmp_path / "results/torgo/recordings.csv").recording
    assert len(used) == used.str.rpartition("/")[0].nunique() == 11
    assert list(used[used.str.endswith("head")]) == [
        "F01/Session1/0001/head",
        "F03/Session1/0002/head",
    ]
    assert list(pd.read_csv(tmp_path / "results/torgo/exclusions.csv").path) == [
        "F01/Session1/wav_arrayMic/0001.wav",
        "M01/Session1/wav_arrayMic/0002.wav",
        "M01/Session1/wav_headMic/0002.wav",
    ]
