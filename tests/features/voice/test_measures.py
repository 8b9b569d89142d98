import numpy as np
import parselmouth
import pytest
import soxr
from parselmouth.praat import call

from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.features.voice.measures import steady_part, voice
from dysgrade.features.voice.profile import ENVELOPE, MEASURES, ROW_KEYS, speaker_profile
from known_voices import RATES, at_16k, resonant_vowel, vowel

every_rate = pytest.mark.parametrize("rate", RATES)
low_and_high = pytest.mark.parametrize("f0", [110, 220])
TRACTS = {
    (110, "a"): (730, 1090, 2440, 3400, 4500),
    (110, "i"): (290, 2250, 2950, 3500, 4500),
    (110, "u"): (320, 870, 2240, 3400, 4500),
    (200, "a"): (850, 1300, 2800, 4100, 5200),
    (200, "i"): (380, 2700, 3300, 4300, 5200),
}


def measure(samples, rate=16_000, task="a"):
    return voice(Clip(at_16k(samples, rate), task=task))


def local(values):
    return 100 * np.abs(np.diff(values)).mean() / values.mean()


def quotient(values, points):
    smooth = np.convolve(values, np.ones(points) / points, "valid")
    return 100 * np.abs(values[points // 2 : -(points // 2)] - smooth).mean() / values.mean()


def with_noise(samples, snr_db):
    noise = np.random.default_rng(0).standard_normal(len(samples))
    return samples + noise * samples.std() * 10 ** (-snr_db / 20)


@every_rate
@pytest.mark.parametrize(("f0", "spread"), [(110, 0.003), (220, 0.015)])
def test_jitter_is_that_of_the_generated_periods(rate, f0, spread):
    known = vowel(rate, f0, jitter=spread)
    row = measure(known.samples, rate)
    assert row["jitter"] == pytest.approx(local(known.periods), rel=0.1)
    assert row["jitter_ppq5"] == pytest.approx(quotient(known.periods, 5), rel=0.1)
    assert row["f0"] == pytest.approx(f0, rel=0.01)


@every_rate
@pytest.mark.parametrize(("f0", "spread"), [(110, 0.08), (220, 0.02)])
def test_shimmer_is_that_of_the_generated_amplitudes(rate, f0, spread):
    known = vowel(rate, f0, shimmer=spread)
    row = measure(known.samples, rate)
    assert row["shimmer"] == pytest.approx(local(known.amplitudes), rel=0.1)
    assert row["shimmer_apq11"] == pytest.approx(quotient(known.amplitudes, 11), rel=0.1)


@every_rate
@low_and_high
@pytest.mark.parametrize(("fm_hz", "am_hz"), [(5, 11.5), (11.5, 5)])
def test_tremor_has_its_depth_in_its_own_band(rate, f0, fm_hz, am_hz):
    row = measure(vowel(rate, f0, fm=(fm_hz, 0.01), am=(am_hz, 0.15)).samples, rate)
    fm_band, am_band = ("tremor", "flutter") if fm_hz < 8 else ("flutter", "tremor")
    assert row[f"f0_{fm_band}"] == pytest.approx(1, rel=0.1)
    assert row[f"amplitude_{am_band}"] == pytest.approx(15, rel=0.1)
    assert row[f"f0_{am_band}"] < 0.1
    assert row[f"amplitude_{fm_band}"] < 3


@every_rate
@pytest.mark.parametrize("snr_db", [10, 20])
def test_hnr_is_the_ratio_to_the_added_noise(rate, snr_db):
    noisy = with_noise(vowel(8000).samples, snr_db)  # in a band that every rate holds
    assert measure(soxr.resample(noisy, 8000, rate), rate)["hnr"] == pytest.approx(snr_db, abs=1)


def test_cpps_falls_with_noise_and_is_near_praats_at_its_usual_step():
    clean = vowel(16_000, seconds=1.2, jitter=0.003).samples
    values = [measure(with_noise(clean, snr))["cpps"] for snr in (30, 15, 0)]
    assert values[0] > values[1] + 2 > values[2] + 4
    sound = parselmouth.Sound(with_noise(clean, 15), 16_000)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 3700, 50)
    usual = (False, 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    assert values[1] == pytest.approx(call(cepstrogram, "Get CPPS", *usual), abs=0.5)


@every_rate
@pytest.mark.parametrize(("f0", "task"), TRACTS)
def test_formants_are_those_of_the_tract(rate, f0, task):
    f1, f2, *_ = TRACTS[f0, task]
    row = measure(resonant_vowel(rate, f0, TRACTS[f0, task]), rate, task)
    assert row["f1"] == pytest.approx(f1, abs=60)
    assert row["f2"] == pytest.approx(f2, rel=0.08)
    assert row["f1_sd"] < 2 and row["f2_sd"] < 2


def test_a_gliding_formant_is_unstable():
    steps = [
        resonant_vowel(16_000, 100, (700, f2, 2500, 3400), 0.3) for f2 in range(1100, 1700, 100)
    ]
    row = measure(np.concatenate(steps))
    assert row["f2_sd"] > 8 and row["f1_sd"] < 4


def test_centralised_vowels_lie_closer():
    def profile(pull):
        tracts = [np.array(TRACTS[110, task], dtype=float) for task in "aiu"]
        for tract in tracts:
            tract[:3] += pull * (np.array([500, 1500, 2500]) - tract[:3])
        sounds = [resonant_vowel(16_000, 110, tract) for tract in tracts]
        rows = [measure(s, task=task) for s, task in zip(sounds, "aiu", strict=True)]
        return speaker_profile(rows, list("aiu"))

    clear, slurred = profile(0), profile(0.6)
    assert slurred["vowels.formant_distance"] < 0.55 * clear["vowels.formant_distance"]
    assert slurred["vowels.envelope_distance"] < 0.8 * clear["vowels.envelope_distance"]
    assert clear["vowels.centralisation"] == pytest.approx(2570 / 2980, abs=0.05)


@every_rate
def test_a_break_is_measured_and_is_not_tremor(rate):
    samples = vowel(rate, seconds=3).samples
    samples[round(1.2 * rate) : round(1.7 * rate)] = 0
    row = measure(with_noise(samples, 50), rate)
    assert row["voice_breaks"] == pytest.approx(100 * 0.5 / 2.5, abs=2)
    assert row["f0_tremor"] < 0.2 and row["jitter"] < 0.2


def test_alternating_cycles_do_not_halve_f0():
    assert measure(vowel(16_000, 200, alternation=0.1).samples)["f0"] == pytest.approx(
        200, rel=0.01
    )


def test_level_silence_and_a_scooped_onset_change_little():
    steady = vowel(16_000, seconds=6, jitter=0.005, shimmer=0.03, fm=(5, 0.01)).samples
    scoop = vowel(16_000, 90, seconds=0.15, jitter=0.05).samples
    changed = 0.05 * np.pad(np.r_[scoop, steady, scoop], 16_000) + 0.01
    assert len(steady_part(changed)) == 4 * 16_000
    first, second = measure(steady), measure(changed)
    for key in (
        "f0",
        "f0_sd",
        "jitter",
        "shimmer",
        "hnr",
        "cpps",
        "f0_tremor",
        "f1",
        *ENVELOPE[:3],
    ):
        assert second[key] == pytest.approx(first[key], rel=0.03), key


def test_a_whisper_has_no_voice():
    row = measure(0.1 * np.random.default_rng(0).standard_normal(32_000))
    assert row["voice_breaks"] == 100
    assert np.isnan([row["f0"], row["jitter"], row["hnr"], row["f0_tremor"]]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_sound_gives_the_same_keys_and_no_infinity(seed):
    rng = np.random.default_rng(seed)
    time = np.arange(round(16_000 * rng.choice([0.1, 0.26, 0.4, 1.5]))) / 16_000
    tone = np.sin(2 * np.pi * rng.uniform(30, 1500) * time)
    sounds = [tone, np.sign(tone), rng.standard_normal(len(time)), time == 0.05, 0 * time, time]
    audio = sounds[seed % 6] * (np.sin(2 * np.pi * rng.uniform(0, 9) * time) >= -rng.random())
    for task in ("u", "ka", ""):
        row = voice(Clip(audio.astype(np.float32), task=task))
        assert tuple(row) == (*ROW_KEYS, "doubts")
        assert not np.isinf([row[key] for key in ROW_KEYS]).any()
        assert all(np.isnan(row[key]) for key, m in MEASURES.items() if task not in m.tasks)


def test_a_real_vowel_has_every_vowel_measure(real_data):
    row = voice(Clip(read_sound(real_data / "assorted/Aaaaa.m4a").resampled(), task="a"))
    assert all(
        np.isfinite(row[key]) for key, m in MEASURES.items() if "a" in m.tasks and m.modelled
    )
    assert 500 < row["f1"] < 1000 < row["f2"] < 1700


@every_rate
def test_slow_drift_is_variation_and_not_tremor(rate):
    row = measure(vowel(rate, seconds=4.5, fm=(0.5, 0.03), am=(0.25, 0.2)).samples, rate)
    quartiles = np.sqrt(2) / 1.349  # of a sinusoid of depth 1, as a standard deviation
    assert row["f0_sd"] == pytest.approx(12 * np.log2(1.03) * quartiles, rel=0.1)
    assert row["intensity_sd"] == pytest.approx(20 / np.log(10) * 0.2 * quartiles, rel=0.1)
    assert row["f0_tremor"] < 0.1
