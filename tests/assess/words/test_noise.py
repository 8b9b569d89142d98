"""What is said of words that a CTC recogniser alone heard in noise."""

import numpy as np

import dysgrade
from dysgrade.audio.sound import read_sound


def test_in_noise_its_words_are_placed_and_not_scored(real_data, tiny_checkpoint):
    clean = np.pad(read_sound(real_data / "languages" / "de" / "00.flac").resampled(), 16_000)
    noise = np.random.default_rng(0).standard_normal(len(clean)) * clean.std()
    takes = [clean + 0.003 * noise, clean + 0.5 * noise]
    found = dysgrade.assess_arrays(
        takes, 16_000, text="any words", speaker=["quiet", "loud"], checkpoint=tiny_checkpoint
    )
    quiet, loud = sorted(found.takes, key=lambda take: -take.snr_db)
    assert len(quiet.words) == 2 and "marked" in quiet.tiers
    assert not loud.words and "words" in loud.tiers and "marked" not in loud.tiers
    assert any("too noisy" in flag for flag in loud.flags)
