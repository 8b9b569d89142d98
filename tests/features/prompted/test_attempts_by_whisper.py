"""The attempt's checks where only Whisper knows the language."""

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.prompted.attempts.by_whisper.listener import Listener
from dysgrade.features.prompted.teacher_forcing import forced_pass


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, round(seconds * SAMPLE_RATE)).astype(np.float32)


def test_prompts_put_to_one_encoding_fit_as_in_a_pass_of_their_own(tiny_whisper):
    wave, prompts = noise(1), [" ".join(["sì"] * n) for n in (3, 0, *range(20, 0, -1))]
    known = {"speech": {"tight_start": 0, "tight_end": len(wave)}}
    clips = [Clip(wave, text, known=known) for text in prompts]
    fits = Listener.of(tiny_whisper, "", "float32", "it").prompt_fits(wave, prompts)
    for fit, row in zip(fits, forced_pass(clips, tiny_whisper, "", "float32", "it"), strict=True):
        np.testing.assert_allclose(fit.token_logs, row["token_logs"], atol=1e-4)
        assert np.array_equal(fit.token_words, row["token_words"])
    assert Listener.of(tiny_whisper, "", "float32", "fi") is None
