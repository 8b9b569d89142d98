"""The longest phonation, and CPPS at the usual clinical settings."""

from functools import cache
from math import isnan

import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call
from soxr import resample

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.conditions.bandwidth import bandwidth
from dysgrade.audio.sound import read_sound
from dysgrade.features.in_memory import Measurements
from dysgrade.features.voice import measures
from dysgrade.features.voice.contents import Doubt, doubts_of
from dysgrade.features.voice.measures import voice
from dysgrade.features.voice.profile import speaker_profile
from dysgrade.features.voice.speech import VoiceTasks
from dysgrade.studies.loading import load_study
from known_voices import vowel


@cache
def held(seconds):
    return vowel(SAMPLE_RATE, seconds=seconds, jitter=0.003).samples


def recording(*parts, noise=3e-4):
    """Sounds, and seconds of quiet."""
    audio = np.concatenate([np.zeros(int(x * SAMPLE_RATE)) if np.isscalar(x) else x for x in parts])
    return (audio + noise * np.random.default_rng(0).standard_normal(len(audio))).astype("f4")


def measured(*parts, **options):
    return voice(Clip(recording(*parts, **options), task="a"))


class TestPhonationTime:
    @pytest.fixture(autouse=True)
    def without_cpps(self, monkeypatch):
        monkeypatch.setattr(measures, "_cpps", lambda *_: 0.0)  # it takes most of the time

    @pytest.mark.parametrize(("seconds", "noise"), [(0.8, 3e-4), (4, 0), (4, 0.02), (21, 3e-4)])
    def test_it_is_the_vowels_length(self, seconds, noise):
        found = measured(0.5, held(seconds), 0.5, noise=noise)["phonation_time"]
        assert found == pytest.approx(seconds, abs=0.05)

    def test_a_fading_voice_counts_to_its_end(self):
        fading = held(4) * np.geomspace(1, 0.06, len(held(4)))
        assert measured(0.5, fading, 0.5)["phonation_time"] == pytest.approx(4, abs=0.05)

    @pytest.mark.parametrize(("gap", "seconds"), [(0.15, 6.15), (0.5, 4), (2.0, 4)])
    def test_a_break_counts_and_a_breath_ends_it(self, gap, seconds):
        found = measured(0.5, held(4), gap, held(2), 0.5)["phonation_time"]
        assert found == pytest.approx(seconds, abs=0.05)

    @pytest.mark.parametrize("ends", [(0, 0), (0, 1), (1, 0), (0.03, 0.03)])
    def test_it_is_empty_where_the_file_cuts_the_vowel(self, ends):
        row = measured(ends[0], held(2), ends[1])
        assert isnan(row["phonation_time"]) and doubts_of(row)["phonation_time"] == Doubt.CUT_OFF

    def test_a_fading_vowel_that_is_cut_has_no_end(self):
        fading = held(4) * np.geomspace(1, 0.02, len(held(4)))
        assert isnan(measured(0.5, fading)["phonation_time"])

    def test_a_visit_has_the_longest_unless_a_longer_one_was_cut(self):
        def longest(*rows):
            return speaker_profile(rows, "a" * len(rows))["a.phonation_time"]

        short, long = (measured(0.5, held(seconds), 0.5) for seconds in (2, 4))
        assert longest(short, long, measured(held(2))) == long["phonation_time"]
        assert isnan(longest(short, measured(0.5, held(4))))
        assert isnan(measured(0.5, held(2), 2, held(4))["phonation_time"])

    def test_trimmed_clips_have_none(self, real_data):
        for path in sorted(real_data.glob("minsk2020/*/*_a.wav"))[::16]:
            assert isnan(voice(Clip(read_sound(path).resampled(), task="a"))["phonation_time"])


@pytest.mark.parametrize("name", ["HC/002_a.wav", "ALS/008_a.wav"])
def test_cpps_is_praats_on_the_file_at_its_own_rate(real_data, name):
    path = real_data / "minsk2020" / name
    whole = parselmouth.Sound(str(path))
    sound = whole.extract_part(whole.duration / 2 - 1, whole.duration / 2 + 1)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = (False, 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    row = voice(Clip(read_sound(path).resampled(), task="a"))
    assert row["cpps_wide"] == pytest.approx(call(cepstrogram, "Get CPPS", *settings), abs=0.2)


def test_cpps_is_empty_where_its_settings_do_not_reach():
    telephone = resample(resample(recording(held(0.8)), SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
    high = recording(vowel(SAMPLE_RATE, 400, 0.8).samples)
    for audio, why in ((telephone, Doubt.BAND), (high, Doubt.PITCH)):
        row = voice(Clip(audio, task="a"))
        assert isnan(row["cpps_wide"]) and doubts_of(row)["cpps_wide"] == why
        assert row["cpps"] > 0


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
@pytest.mark.parametrize("step", [2**-15, 2**-23])
def test_the_band_shows_in_a_file_that_was_saved_at_a_higher_rate(rate, step):
    noise = 0.01 * np.random.default_rng(0).standard_normal(rate)
    saved = step * np.round(resample(noise, rate, SAMPLE_RATE) / step)
    assert bandwidth(saved) == pytest.approx(rate / 2, abs=300)


def test_both_are_shown_and_neither_enters_the_model():
    study = load_study("vowels").model_copy(update={"acoustics": ("voice",), "encoders": ()})
    speech, table = VoiceTasks(study, {}), pd.DataFrame({"speaker": ["s"], "task": ["a"]})
    read = Measurements([Clip(recording(0.5, held(0.8), 0.5), task="a")])
    shown = set(speech.speaker_measures(table, read))
    modelled = {column.removeprefix("clinical:") for column in speech.design(table, read)}
    assert shown - modelled == {"a.phonation_time", "a.cpps_wide"}
