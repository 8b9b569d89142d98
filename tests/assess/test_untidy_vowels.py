import pytest

import dysgrade
from untidy_vowels import RATE, gap, held, take, with_hum


def test_cuts_are_named_and_a_take_without_an_attempt_counts_in_nothing():
    untidy = take(held("a", 1.0), gap(1), held("i", 1.0), snr_db=20)
    found = dysgrade.assess_arrays([with_hum(take(gap(1)), 60, -15), untidy], RATE, task="a")
    hum, vowel = found.recordings.to_dict("records")
    assert hum["reason"] == "no attempt: only mains hum was found"
    assert "not measured: another vowel (2.5 to 3.5 s)" in vowel["flags"]
    assert "HNR: the background noise" in vowel["flags"]
    (speaker,) = found.speakers.to_dict("records")
    assert speaker["recordings"] == 1 and speaker["a.voice_breaks"] == 0
    assert speaker["a.f0"] == pytest.approx(130, rel=0.01)
