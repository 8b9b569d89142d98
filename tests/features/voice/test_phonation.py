import numpy as np
import pytest

from dysgrade.audio.sound import read_sound
from dysgrade.features.voice.phonation import find_phonation
from known_voices import train, vowel


@pytest.mark.parametrize("seed", range(12))
def test_a_vowel_is_found_at_any_level_in_noise_and_after_a_click(seed):
    rng = np.random.default_rng(seed)
    before, after = rng.integers(4000, 40_000, 2)
    sound = vowel(16_000, seconds=1).samples
    audio = np.pad(sound, (before, after))
    audio += sound.std() * 10 ** -rng.uniform(1, 3) * rng.standard_normal(len(audio))
    audio[1000:1100] += rng.standard_normal(100)
    span = find_phonation(audio * 10 ** -rng.uniform(0, 2) + 0.1)
    assert span == pytest.approx((before, before + 16_000), abs=320)


def test_a_train_runs_from_its_first_syllable_to_its_last():
    span = find_phonation(train(16_000, [0.5, 0.7, 2.0]))
    assert np.array(span) / 16_000 == pytest.approx([0.5, 2.09], abs=0.05)


@pytest.mark.parametrize(
    "audio", [vowel(16_000, seconds=1.003).samples, np.zeros(5000), np.ones(9)]
)
def test_a_clip_without_contrast_is_kept_whole(audio):
    assert find_phonation(audio) == (0, len(audio))


def test_most_of_every_trimmed_real_vowel_is_kept(real_data):
    shares = []
    for path in (real_data / "minsk2020").glob("*/*.wav"):
        audio = read_sound(path).resampled()
        start, end = find_phonation(audio)
        shares.append((end - start) / len(audio))
    assert len(shares) == 128 and min(shares) > 0.8
