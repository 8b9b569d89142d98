"""Each name stands over the value that it names."""

import numpy as np
import pytest

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.named_values import SEGMENTAL, SPECTRAL, SUPRASEGMENTAL
from dysgrade.features.prompted.tracks import FORMANTS, HNR, tracks
from dysgrade.features.voice.descriptors import spectral

SECOND = np.arange(SAMPLE_RATE) / SAMPLE_RATE


def test_the_tracks_names():
    spans = {"tight_start": 4000, "tight_end": 12_000, "wide_start": 0, "wide_end": SAMPLE_RATE}
    sawtooth = (SECOND * 200 % 1 - 0.5).astype(np.float32)
    row = tracks(Clip(sawtooth, "", "", {"speech": spans}), None, False)
    named = dict(zip(SEGMENTAL, row["segmental_functionals"], strict=True))
    frames = row["segmental"]
    assert named["f2_hz.p90"] == pytest.approx(np.nanpercentile(frames[:, FORMANTS][:, 1], 90))
    assert named["hnr_db.sd"] == pytest.approx(np.nanstd(frames[:, HNR]), abs=1e-4)
    named = dict(zip(SUPRASEGMENTAL, row["suprasegmental_functionals"], strict=True))
    assert named["f0_semitones.p50"] == pytest.approx(12, abs=0.01)
    assert (named["tight_span_s"], named["wide_span_s"], named["voiced_share"]) == (0.5, 1, 1)


def test_the_spectral_names():
    tone = (0.5 * np.sin(2 * np.pi * 1000 * SECOND)).astype(np.float32)
    named = dict(zip(SPECTRAL, spectral(Clip(tone, "", "", {}))["values"], strict=True))
    assert named["centroid_hz.mean"] == pytest.approx(1000, rel=0.1)
    assert named["zero_crossing_rate.mean"] == pytest.approx(2000 / SAMPLE_RATE, rel=0.1)
    assert named["rms.mean"] == pytest.approx(0.5 / 2**0.5, rel=0.1)
