import numpy as np

from dysgrade.features.prompted.missed import joined, missed_speech

RATE = 16_000


def recording(later):
    """A voice from 0.5 to 1 s, and `later` from 1.5 to 3.5 s."""
    audio = np.random.default_rng(0).normal(0, 1e-4, 4 * RATE)
    audio[RATE // 2 : RATE] += voice(RATE // 2)
    audio[3 * RATE // 2 : 7 * RATE // 2] += later
    return audio


def voice(length):
    return 0.2 * (np.arange(length) % 130 / 130 - 0.5)


def test_a_voice_that_the_detector_left_out_is_added_and_a_noise_is_not():
    scrap, noise = [(RATE // 2, RATE)], np.random.default_rng(1).normal(0, 0.05, 2 * RATE)
    found = joined(scrap + missed_speech(recording(voice(2 * RATE)), scrap))
    np.testing.assert_allclose(np.array(found) / RATE, [[0.5, 1], [1.5, 3.5]], atol=0.02)
    assert joined(scrap + missed_speech(recording(noise), scrap)) == scrap
    assert not missed_speech(recording(voice(2 * RATE)), [*scrap, (3 * RATE // 2, 13 * RATE // 4)])
