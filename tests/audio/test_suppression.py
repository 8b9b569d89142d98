import numpy as np
import pytest

from dysgrade.audio.suppression import noise_spectrum, without_room

RATE = 16_000


def change_db(audio, start_s, end_s):
    part = slice(round(start_s * RATE), round(end_s * RATE))
    return 20 * np.log10(without_room(audio, noise_spectrum(audio))[part].std() / audio[part].std())


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_echo_are_weakened_and_the_sound_is_kept(seed):
    rng, seconds = np.random.default_rng(seed), np.arange(3 * RATE) / RATE
    # A burst from 1 to 1.2 s, which dies away by 60 dB in 0.4 s.
    envelope = (seconds > 1) * 10 ** (-3 * np.maximum(0, seconds - 1.2) / 0.4)
    audio = envelope * rng.standard_normal(len(seconds)) + 1e-3 * rng.standard_normal(len(seconds))
    assert change_db(audio, 1, 1.2) > -2
    assert change_db(audio, 1.27, 1.45) < -10
    assert change_db(audio, 2, 2.9) < -8


@pytest.mark.parametrize("samples", [1, 300, 5_001])
def test_digital_silence_of_any_length_stays_as_it_is(samples):
    silence = np.zeros(samples, np.float32)
    assert np.array_equal(without_room(silence, noise_spectrum(silence)), silence)
