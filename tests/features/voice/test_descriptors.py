import numpy as np
import opensmile
import pytest

from benchmarks.plain_vowels import librosa_descriptors
from dysgrade.audio.clip import Clip
from dysgrade.features.voice.descriptors import egemaps, spectral
from known_voices import at_16k, train, vowel

LONG = at_16k(np.pad(train(16_000, 0.3 + np.arange(28) / 5), (4000, 0)), 16_000)


@pytest.mark.parametrize("audio", [LONG, LONG[9000:20_001]])
def test_spectral_is_librosas(audio):
    expected = librosa_descriptors(audio[:80_000])
    np.testing.assert_allclose(spectral(Clip(audio))["values"], expected, rtol=1e-4, atol=1e-4)


def test_egemaps_is_opensmiles_on_the_first_five_seconds():
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)
    expected = smile.process_signal(LONG[:80_000], 16_000).to_numpy()[0]
    np.testing.assert_array_equal(egemaps(Clip(LONG))["values"], expected)


def test_samples_past_full_scale_do_not_wrap_around():
    loud = at_16k(2.4 * vowel(16_000, seconds=1).samples, 16_000)
    clipped = np.clip(loud, -1, 32767 / 32768)
    np.testing.assert_array_equal(egemaps(Clip(loud))["values"], egemaps(Clip(clipped))["values"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("audio", [LONG[9000:10_600], np.zeros(16_000, np.float32)])
def test_the_shortest_clip_and_silence_have_every_value(audio):
    assert egemaps(Clip(audio))["values"].shape == (88,)
    assert np.isfinite(spectral(Clip(audio))["values"]).sum() == 90
