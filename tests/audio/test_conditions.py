import numpy as np
import pytest
import scipy

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.conditions.degrading import Degradation, room_response
from dysgrade.audio.conditions.measuring import conditions
from dysgrade.audio.conditions.stress import STRESSES, TRAINING, degraded_clip


def bursts():
    """Noise for 0.3 s of each second."""
    rng, times = np.random.default_rng(0), np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
    return (rng.normal(0, 0.1, len(times)) * np.where(times % 1 < 0.3, 1, 1e-3)).astype(np.float32)


def power_db(audio):
    return 10 * np.log10(audio.var())


@pytest.mark.parametrize(("seconds", "direct_db"), [(0.3, 8), (0.9, -3)])
def test_a_room_has_its_time_by_schroeders_integral_and_its_direct_share(seconds, direct_db):
    response = room_response(seconds, direct_db, np.random.default_rng(1))
    left = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1])
    early, late = np.searchsorted(left[0] - left, [5, 35])
    assert 2 * (late - early) / SAMPLE_RATE == pytest.approx(seconds, rel=0.1)
    assert 20 * np.log10(response[0]) - left[0] == pytest.approx(direct_db)


@pytest.mark.parametrize("snr_db", [15, 30])
def test_noise_is_set_against_the_speech_and_not_its_pauses(snr_db):
    noisy = Degradation(snr_db=snr_db, noise_slope=0)(bursts(), np.random.default_rng(2))
    assert power_db(noisy[:4800]) - power_db(noisy[6000:15000]) == pytest.approx(snr_db, abs=0.7)


def test_a_copy_follows_from_its_recording_and_keeps_its_length_and_peak():
    clip = Clip(bursts()[:20_011])
    assert np.allclose(Degradation()(clip.audio, np.random.default_rng(0)), clip.audio, atol=1e-6)
    copies = [degraded_clip(clip, TRAINING, str(n)).audio for n in range(20)]
    assert np.array_equal(copies[0], degraded_clip(clip, TRAINING, "0").audio)
    assert len({copy.tobytes() for copy in copies}) == 20
    for copy in copies:
        assert copy.shape == clip.audio.shape
        assert np.abs(copy).max() == pytest.approx(np.abs(clip.audio).max())


def test_the_measures_tell_echo_and_a_narrow_band():
    clip = Clip(bursts())
    dry, under = conditions(clip), {n: conditions(degraded_clip(clip, n, "")) for n in STRESSES}
    assert dry["decay_db"] > 50 > under["room"]["decay_db"] > under["hall"]["decay_db"] + 5
    assert dry["bandwidth_hz"] == under["hall"]["bandwidth_hz"] == 8000
    at_8_khz = scipy.signal.resample(scipy.signal.resample(clip.audio, 24_000), 48_000)
    assert conditions(Clip(at_8_khz))["bandwidth_hz"] == pytest.approx(4000, abs=300)
