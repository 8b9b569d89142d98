import subprocess
import sys
from math import isnan, log, nan

import pytest

from dysgrade.features.voice.profile import ENVELOPE, ROW_KEYS, describe, in_units, speaker_profile


def row(**values):
    return dict.fromkeys(ROW_KEYS, nan) | values


def test_tasks_are_kept_apart_and_repeats_are_averaged():
    rows = [row(jitter=1, hnr=10), row(syllable_rate=5), row(jitter=3), row(jitter=0)]
    profile = speaker_profile(rows, ["a", "pa", "a", "e"])
    assert profile["a.jitter"] == pytest.approx(log(2))
    assert profile["e.jitter"] == pytest.approx(log(0.05))
    assert (profile["a.hnr"], profile["pa.syllable_rate"]) == (10, 5)
    assert isnan(profile["a.shimmer"])
    assert {key.partition(".")[0] for key in profile} == {"a", "e", "pa"}
    assert "pa.jitter" not in profile and "a.syllable_rate" not in profile


def test_distances_between_vowels():
    flat = dict.fromkeys(ENVELOPE, 0.0)
    a = row(f1=700, f2=1000, **flat)
    i = row(f1=300, f2=2000, **flat | {"envelope_1": 3, "envelope_9": -4})
    profile = speaker_profile([a, i, row(f1=300, f2=800)], ["a", "i", "u"])
    # 300, 700, 1000 and 2000 Hz are 3.03, 6.53, 8.53 and 13.01 Bark.
    assert profile["vowels.formant_distance"] == pytest.approx(5.69, abs=0.01)
    assert profile["vowels.envelope_distance"] == 5
    assert profile["vowels.centralisation"] == pytest.approx(2400 / 2700)
    assert "vowels.centralisation" not in speaker_profile([a, i], ["a", "i"])


def test_every_value_can_be_shown_in_its_unit():
    tasks = ["a", "i", "u", "ka"]
    profile = speaker_profile([dict.fromkeys(ROW_KEYS, 200.0)] * 4, tasks)
    for key, value in profile.items():
        assert describe(key).name
        assert key.startswith("vowels.") or in_units(key, value) == pytest.approx(200)


def test_it_loads_no_heavy_library():
    code = "import sys, dysgrade.features.voice.profile\n"
    code += "print({'parselmouth', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
