from pathlib import Path

import pytest

from dysgrade.corpora.records import Corpus, Recording, Speaker, Visit, speaker_row, with_recordings


def test_each_recording_goes_to_its_speakers_visit():
    recordings = [Recording(name, Path(name), name[0]) for name in ("b1", "a1", "b2")]
    speakers = with_recordings([Speaker("a", (Visit("mild"),)), *map(Speaker, "bc")], recordings)
    names = [[r.recording for r in speaker.visit.recordings] for speaker in speakers]
    assert names == [["a1"], ["b1", "b2"], []]
    assert speakers[0].visit.label == "mild"
    assert [r.recording for r in Corpus(Path(), speakers).recordings] == ["a1", "b1", "b2"]
    with pytest.raises(KeyError):  # never lost in silence
        with_recordings([Speaker("a")], recordings)


def test_a_speakers_row_joins_their_one_visit():
    speaker = Speaker("a", (Visit("mild", 80, 61),), False, "f", "train")
    assert list(speaker_row(speaker).values()) == ["a", "mild", 80, False, 61, "f", "train", ""]
    with pytest.raises(ValueError):  # never the first of several
        speaker_row(Speaker("a", (Visit("mild"), Visit("severe"))))
