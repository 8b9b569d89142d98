from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dysgrade.corpora.user.extra import is_keyed_by_path, read_extra_features
from dysgrade.errors import UserError

RECORDINGS = pd.DataFrame(
    {
        "recording": ["u1", "u2", "u3"],
        "path": [Path("/data/study/audio", p) for p in ("a/cat.wav", "a/dog.wav", "b/cat.wav")],
        "speaker": ["007", "007", "Pb"],
        "visit": ["2024-01-05", "2024-06-01", "2024-01-05"],
    }
)


def read(tmp_path, text):
    (path := tmp_path / "extra.csv").write_text(text)
    return read_extra_features(path, RECORDINGS)


@pytest.mark.parametrize(
    "text",
    [
        "recording,speaker,visit,text,x\nu3,,,cat,3\nu1,,,cat,1\nu2,,,dog,\nother,,,,9",
        "My measures\n\nRecording ID;X\nU1;1,0\nU2;n/a\nU3;3,0",
        "path,x\naudio/a/cat.wav,1\naudio/a/dog.wav,\naudio/b/cat.wav,3",
        "path,x\n../a/cat.wav,1\ndog.wav,\n/data/study/audio/b/cat.wav,3",
        "Filename,x\nD:\\old\\a\\CAT.wav,1\nD:\\old\\a\\dog.wav,\nD:\\old\\b\\cat.wav,3",
        "speaker,visit,x\n007,2024-01-05,1\n007,2024-06-01,\nPb,2024-01-05,3",
        "Patient,Date,x\n007,5 Jan 2024,1\n007,1 June 2024,\nPb,5 Jan 2024,3",
    ],
)
def test_every_key_gives_the_same_features(tmp_path, text):
    assert read(tmp_path, text).equals(pd.DataFrame({"x": [1, np.nan, 3]}))
    assert is_keyed_by_path(tmp_path / "extra.csv") == (".wav" in text)


def test_a_speakers_value_goes_to_all_their_recordings_even_without_its_zeros(tmp_path):
    assert read(tmp_path, "Patient ID,x\npb,2\n7,1").x.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\nu1,1", "lacks the column recording, path or speaker"),
        ("speaker,visit\n007,1", "no feature column"),
        ("speaker,x\n007,1", "no row for Pb, going by its speaker"),
        ("speaker,x\n007,1\n007,2\nPb,3", "repeats 007"),
        ("speaker,x\n007,\nPb,", "no value for any recording"),
        ("speaker,x\n007,high\nPb,low", "'x' must be a number"),
        ("path,x\ncat.wav,1\ndog.wav,2", "cat.wav could be several files"),
        ("path,x\na/cat.wav,1\na/dog.wav,2\nc/cat.wav,3", "no row for u3"),
    ],
)
def test_a_table_that_cannot_be_matched_says_why(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)
