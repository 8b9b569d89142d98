from math import isnan, log, nan, sqrt
from pathlib import Path

import pandas as pd
import pytest

from dysgrade.assess.norms.conditions import differences
from dysgrade.assess.norms.errors import error_of, floor_of, intolerable
from dysgrade.assess.norms.references import MINSK, norms_for
from dysgrade.assess.records import Take
from dysgrade.corpora.records import Recording
from dysgrade.features.catalogue import SHOWN

RESULT = Path(__file__).parents[3] / "results/minsk/ranges.csv"


def takes(count=1, task="", words=7, snr_db=35.0, band_hz=8000, clipped=0.0):
    measures = dict.fromkeys(
        ("words_per_minute", "words_right", "cpps", "hnr", "phonation_time"), 9
    )
    measures |= {} if task else {"words": words, "connected": float(words > 2)}
    recording = Recording("r", Path("r.wav"), "s", task=task)
    conditions = {"snr_db": snr_db, "band_hz": band_hz, "clipped": clipped}
    return [Take(recording, measures=measures, **conditions)] * count


@pytest.mark.skipif(not RESULT.exists(), reason="the minsk study has not written its ranges")
def test_the_shipped_ranges_are_the_studys():
    shipped, built = pd.read_csv(MINSK), pd.read_csv(RESULT)
    hint = "ranges (after a change, copy results/minsk/ranges.csv to assess/norms/minsk_ranges.csv)"
    pd.testing.assert_frame_equal(shipped, built, rtol=1e-3, obj=hint)


def test_every_norm_names_its_source_and_none_depends_on_sex_or_another_language():
    norms = norms_for("en")
    assert norms.keys() <= SHOWN.keys()
    assert all(norm.source and norm.meaning and norm.low < norm.high for norm in norms.values())
    assert (norms["a.cpps_wide"].low, norms["a.cpps_wide"].speakers) == (14.45, 0)
    assert norms["a.jitter"].speakers == 33 and "Minsk" in norms["a.jitter"].source
    assert not {"a.f0", "i.f2", "a.phonation_time", "words_right"} & norms.keys()
    assert norms.keys() - norms_for("it").keys() == {"words_per_minute"}


def test_every_main_measure_has_its_error():
    assert [key for key, shown in SHOWN.items() if shown.main and not error_of(key)] == []


def test_the_floor_falls_with_more_speech_as_far_as_a_rooms_shift():
    def floor(visit):
        return floor_of("words_per_minute", visit, visit)

    error = error_of("words_per_minute")
    one = takes(words=error.words)
    assert floor(one) == pytest.approx(1.96 * sqrt(2 * error.take_sd**2 + error.room**2))
    paired = floor_of("words_per_minute", one, one, scatter_share=0)
    assert paired == pytest.approx(1.96 * error.room)
    assert floor(takes(10)) == pytest.approx(floor(takes(words=70)))
    assert floor(takes(10)) < min(floor(one), log(1.5))
    assert floor(takes(words=10**9)) == pytest.approx(1.96 * error.room, rel=0.01)


def test_only_a_measures_own_takes_count():
    others = takes(9, words=1, snr_db=5) + takes(9, "a")
    for find in (floor_of, intolerable):
        assert find("words_right", takes() + others, takes()) == find("words_right", *[takes()] * 2)
    assert isnan(floor_of("words_right", others, takes()))
    assert isnan(floor_of("score", takes(), takes()))
    assert isnan(floor_of("a.phonation_time", takes(1, "a"), takes(1, "a")))


def test_noise_stops_a_comparison_of_the_voice_and_not_of_the_rate():
    quiet, noisy = (takes(10) + takes(1, "a"), takes(10, snr_db=10) + takes(1, "a", snr_db=10))
    assert "noise differs (speech 35 dB over it, then 10 dB)" in intolerable("a.cpps", quiet, noisy)
    assert (
        intolerable("a.cpps", noisy, noisy) == intolerable("words_per_minute", quiet, noisy) == ""
    )
    for key in ("a.phonation_time", "a.hnr"):  # whose errors in such noise are not known
        assert "noise differs" in intolerable(key, quiet, noisy)
    assert floor_of("words_right", quiet, noisy) > floor_of("words_right", quiet, quiet)


def test_plain_differences_are_named():
    assert differences(takes(snr_db=45), takes(snr_db=70)) == []
    assert differences(takes(), takes(snr_db=nan)) == differences(takes(), []) == []
    found = differences(takes(), takes(snr_db=15, band_hz=3750, clipped=0.05))
    assert [word in each for word, each in zip(("noise", "band", "clip"), found, strict=True)] == [
        True
    ] * 3
