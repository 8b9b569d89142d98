import numpy as np
import pytest

from dysgrade.audio.sound import read_sound
from dysgrade.features.voice.syllables import find_syllables, syllable_measures
from known_voices import RATES, at_16k, train, vowel


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("per_second", "leak"), [(1.5, 0.01), (3, 0.3), (5, 0.01), (8, 0.05)])
def test_onsets_rate_and_regularity_are_the_generated_ones(rate, per_second, leak):
    rng = np.random.default_rng(1)
    intervals = (1 + rng.uniform(-0.15, 0.15, 14)) / per_second
    onsets, levels = 0.3 + np.r_[0, intervals.cumsum()], rng.uniform(-3, 3, 15)
    audio = at_16k(train(rate, onsets, 0.5 / per_second, leak, levels), rate)
    assert find_syllables(audio).onsets == pytest.approx(onsets, abs=0.01)
    found = syllable_measures(audio)
    mean = intervals.mean()
    assert found["syllable_rate"] == pytest.approx(1 / mean, rel=0.01)
    assert found["syllable_irregularity"] == pytest.approx(
        100 * intervals.std(ddof=1) / mean, abs=1
    )
    change = 100 * np.abs(np.diff(intervals)).mean() / mean
    assert found["syllable_jitter"] == pytest.approx(change, abs=1)
    assert found["syllable_level_sd"] == pytest.approx(levels.std(ddof=1), abs=0.3)
    assert found["pauses"] == 0


@pytest.mark.parametrize("leak", [0.03, 0.3])
def test_the_dip_is_that_of_the_closure(leak):
    audio = at_16k(train(16_000, 0.3 + np.arange(8) / 3, 0.15, leak), 16_000)
    assert syllable_measures(audio)["closure_depth"] == pytest.approx(-20 * np.log10(leak), abs=1.5)


def test_a_breath_is_a_pause_and_leaves_the_rate_alone():
    onsets = 0.3 + np.r_[0:8, 13:21] / 5
    found = syllable_measures(at_16k(train(16_000, onsets), 16_000))
    assert found["syllable_rate"] == pytest.approx(5, rel=0.01)
    assert found["pauses"] == pytest.approx(25, abs=1)


def test_a_lone_sound_before_the_train_is_no_syllable():
    onsets = np.r_[0.3, 2 + np.arange(8) / 5]
    found = find_syllables(at_16k(train(16_000, onsets), 16_000))
    assert found.onsets == pytest.approx(onsets[1:], abs=0.01)


def test_a_slow_syllable_with_two_humps_counts_once():
    onsets = 0.3 + np.arange(6) * 0.8
    audio = train(16_000, onsets, 0.5)
    time = np.arange(len(audio)) / 16_000
    audio *= 1 - 0.45 * np.exp(-((((time - 0.3) % 0.8 - 0.25) / 0.04) ** 2))
    assert find_syllables(at_16k(audio, 16_000)).onsets == pytest.approx(onsets, abs=0.01)


def test_noise_a_vowel_and_two_syllables_have_no_rate():
    noise = np.random.default_rng(0).standard_normal(160_000)
    for audio in (noise, vowel(16_000, am=(5, 0.1)).samples, train(16_000, [0.3, 0.5])):
        assert syllable_measures(at_16k(audio, 16_000)) == {}


# The counts are model-labelled, from plots of the waveforms.
@pytest.mark.parametrize(
    ("name", "start", "end", "count"),
    [
        ("ddk_example.wav", 3.2, 6.6, 15),
        ("ddk_example.wav", 7.7, 10.9, 15),
        ("ddk_example.wav", 12.5, 15.9, 15),
        ("ddk_example.wav", 16.5, 22.3, 30),
        ("Pa pa pa.m4a", 0, np.nan, 32),
        ("papapa.mp3", 0, np.nan, 15),
        ("pataka.mp3", 0, np.nan, 19),
    ],
)
def test_real_trains_are_counted(real_data, name, start, end, count):
    audio = read_sound(real_data / "assorted" / name, start, end).resampled()
    assert len(find_syllables(audio).onsets) == count
