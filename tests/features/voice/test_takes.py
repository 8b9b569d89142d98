import numpy as np
import pandas as pd
import pytest
from scipy.signal import fftconvolve

from dysgrade.archive.stores import read_store, write_store
from dysgrade.audio.clip import Clip
from dysgrade.audio.heard import heard_audio
from dysgrade.audio.sound import read_sound
from dysgrade.features.in_memory import Measurements
from dysgrade.features.outcome import Selection
from dysgrade.features.voice import measures
from dysgrade.features.voice.attempts.finding import find_take, vowel_span
from dysgrade.features.voice.attempts.unknown_task import find_vocal_tasks
from dysgrade.features.voice.contents import Doubt, Lack, Other, TakeContents, doubts_of
from dysgrade.features.voice.profile import MEASURES
from dysgrade.features.voice.speech import VoiceTasks
from dysgrade.studies.loading import load_study
from known_voices import vowel
from untidy_vowels import (
    RATE,
    at_level,
    breath,
    cough,
    gap,
    held,
    spoken,
    syllables,
    take,
    whisper,
    with_hum,
)

A, EE = held("a", 1.5), held("i", 2.0)
TRAIN = syllables(3, 8)
PRAAT_CPPS = measures._cpps


@pytest.fixture(autouse=True)
def without_cpps(monkeypatch):
    """It would take most of the time."""
    monkeypatch.setattr(measures, "_cpps", lambda *_: 20.0)


def measure(audio, task="a", **known):
    return measures.voice(Clip(audio, task=task, **known))


def heard(audio, whole=False):
    return heard_audio(Clip(audio, known={"speech": vowel_span(Clip(audio, task="a"), whole)}))


def seconds(spans):
    return np.ravel(spans) / RATE


def is_empty(row):
    return np.isnan([row[key] for key in MEASURES]).all()


@pytest.mark.parametrize(
    ("before", "after", "what"),
    [
        ([breath(), gap(0.8)], [], Other.NOISE),
        ([breath()], [breath()], Other.NOISE),
        ([breath(1.3, -12), gap(0.3)], [], Other.NOISE),
        ([cough()], [gap(0.3), cough(25)], Other.NOISE),
        ([held("a", 0.4), gap(0.4)], [], Other.FALSE_START),
        ([], [gap(1), EE], Other.VOWEL),
        ([], [EE], Other.VOWEL),
        ([EE, gap(0.2)], [], Other.VOWEL),
        ([], [gap(0.5), held("o", 1.5)], Other.VOWEL),
        ([spoken(), gap(0.3)], [gap(0.4), spoken("very good")], Other.SPEECH),
        ([spoken("Now say")], [], Other.SPEECH),
        ([held("a", 1.5, 220), gap(1)], [], Other.VOICE),
    ],
)
def test_only_the_attempt_is_found(before, after, what):
    found = find_take(take(*before, A, *after), "a")
    start = 0.5 + sum(map(len, before)) / RATE
    assert seconds(found.attempts) == pytest.approx([start, start + 1.5], abs=0.08)
    assert {cut.what for cut in found.cuts} == {what}


def test_an_untidy_take_has_the_measures_of_a_clean_one(monkeypatch):
    monkeypatch.setattr(measures, "_cpps", PRAAT_CPPS)
    clean, untidy = measure(take(A)), measure(take(breath(), gap(0.5), A, gap(1), A, gap(1), EE))
    assert untidy["voice_breaks"] == 0
    for key in ("f0", "cpps", "hnr", "jitter", "f1", "f2"):
        assert untidy[key] == pytest.approx(clean[key], rel=0.05), key


def test_attempts_are_averaged_and_the_asked_vowel_is_chosen():
    audio = take(held("a", 1.5, 120), gap(1), held("a", 1.5, 130), gap(0.8), held("a", 1.5, 140))
    assert measure(audio)["f0"] == pytest.approx(130, rel=0.01)
    assert measure(take(A, gap(0.3), EE), "i")["f2"] == pytest.approx(2240, rel=0.08)


@pytest.mark.parametrize(
    ("parts", "breaks"),
    [
        ([A, gap(0.5), A], 100 * 0.5 / 3),
        ([A, whisper(seconds=1), A], 100 * 1 / 3.5),
        ([held("a", 0.3), gap(0.3)] * 6, 100 * 1.5 / 2.8),
        ([whisper()], 100),
        ([spoken(db=5), gap(0.5), whisper(db=-25)], 100),
        ([whisper(), gap(1), EE], 100),
    ],
)
def test_a_failing_voice_counts(parts, breaks):
    assert measure(take(*parts))["voice_breaks"] == pytest.approx(breaks, abs=10)


def test_a_voice_that_starts_late_or_fades_to_a_whisper_is_one_attempt():
    found = find_take(take(whisper(seconds=1), A, whisper(seconds=1)), "a")
    assert seconds(found.attempts) == pytest.approx([0.5, 4], abs=0.05)


def test_a_vowel_that_the_tongue_cannot_reach_is_still_measured():
    assert measure(take(A), "i")["f0"] == pytest.approx(130, rel=0.01)


@pytest.mark.parametrize(
    ("parts", "lack"),
    [([gap(2)], Lack.ROOM), ([cough()], Lack.NOISE), ([spoken()], Lack.SPEECH), ([EE], Lack.VOWEL)],
)
def test_a_recording_without_an_attempt_has_no_value(parts, lack):
    assert find_take(take(*parts), "a").lack == lack
    assert is_empty(measure(take(*parts)))


@pytest.mark.parametrize("mains_hz", [49.85, 60])
@pytest.mark.parametrize("gains", [(1, 0.4, 0.7), (0, 1, 0, 0.5, 0, 0.3), (1,) * 20])
def test_hum_is_no_voice_alone_or_in_a_break(mains_hz, gains):
    alone = with_hum(take(gap(1)), mains_hz, -15, gains)
    assert find_take(alone, "a").lack == Lack.HUM and is_empty(measure(alone))
    row = measure(with_hum(take(A, gap(0.5), A), mains_hz, -12, gains))
    assert row["f0"] == pytest.approx(130, rel=0.01)
    assert row["voice_breaks"] == pytest.approx(100 * 0.5 / 3, abs=3)
    assert row["hnr"] > 28


def test_hum_gives_a_whisper_no_pitch_and_a_voice_on_its_harmonic_survives():
    assert measure(with_hum(take(whisper()), 50, -15))["voice_breaks"] == 100
    for margin_s in (0.5, 0):
        row = measure(with_hum(take(held("a", 1.5, 120), margin_s=margin_s), 60, -15))
        assert row["f0"] == pytest.approx(120, rel=0.01) and row["hnr"] > 26


@pytest.mark.parametrize(("vowel", "f0"), [("a", 100), ("a", 120), ("i", 180), ("u", 200)])
def test_a_trimmed_and_perfectly_steady_vowel_is_not_hum(vowel, f0):
    found = find_take(take(held(vowel, 1.0, f0, jitter=0), margin_s=0), vowel)
    assert len(found.attempts) == 1 and not found.hum_hz


@pytest.mark.parametrize("vowel", "ai")
@pytest.mark.parametrize("f0", [35, 45, 750, 1000])
def test_a_pitch_outside_the_usual_range_is_right(vowel, f0):
    row = measure(take(held(vowel, 1.0, f0)), vowel)
    assert row["f0"] == pytest.approx(f0, rel=0.01)
    assert np.isnan(row["cpps"]) and doubts_of(row)["cpps"] == Doubt.PITCH


def test_pulses_too_slow_for_a_pitch_are_not_read_as_their_formant():
    row = measure(take(held("a", 1.5, 22)))
    assert np.isnan(row["f0"]) and doubts_of(row)["f0"] == Doubt.PULSES


@pytest.mark.parametrize("snr_db", [22, 6])
def test_a_noisy_room_leaves_perturbation_empty_and_the_attempts_apart(snr_db):
    row = measure(take(A, gap(1), A, gap(0.5), EE, snr_db=snr_db))
    assert doubts_of(row) == dict.fromkeys(measures.PERTURBATION, Doubt.BACKGROUND)
    assert np.isnan([row[key] for key in measures.PERTURBATION]).all()
    assert row["voice_breaks"] == 0 and row["f0"] == pytest.approx(130, rel=0.01)


def test_a_rough_voice_keeps_its_perturbation_in_the_same_room():
    quiet, noisy = (measure(take(held(jitter=0.03), snr_db=snr)) for snr in (50, 22))
    assert noisy["hnr"] == pytest.approx(quiet["hnr"], abs=1.5)


def test_a_low_bit_rate_leaves_perturbation_empty():
    low, high = (measure(take(A), bit_rate=rate) for rate in (16_000, 64_000))
    assert doubts_of(low) == dict.fromkeys(measures.PERTURBATION, Doubt.BIT_RATE)
    assert np.isnan(low["shimmer"]) and low["f0"] == high["f0"] and high["shimmer"] > 0


def test_a_formant_track_that_jumps_gives_no_value(real_data):
    row = measure(read_sound(real_data / "minsk2020/ALS/020_a.wav").resampled())
    assert np.isnan(row["f2"]) and doubts_of(row)["f2"] == Doubt.JUMPS


def test_attempts_stay_apart_in_a_real_room(real_data):
    room = read_sound(real_data / "rooms/auditorium.flac").resampled()
    sound = fftconvolve(np.r_[spoken(), gap(0.4), A, gap(1), A, gap(0.2), EE], room)
    found = find_take(take(at_level(sound), snr_db=30), "a")
    assert np.diff(found.attempts).ravel() / RATE == pytest.approx([1.5, 1.5], abs=0.25)


@pytest.mark.parametrize(
    ("parts", "rate", "paused"),
    [
        ([TRAIN, gap(0.1), breath(0.4, -14), gap(0.2), TRAIN], 3, 0.7),
        ([TRAIN, breath(0.25, -12), gap(0.1), TRAIN], 3, 0.35),
        ([TRAIN, gap(0.2), cough(), gap(0.3), TRAIN], 3, 0.85),
        ([syllables(0.5, 5, 1.2)], 0.5, 0),
        ([syllables(2, 1, 0.3), gap(0.3), breath(), gap(0.6)] * 5, 0.5, 0),
        ([syllables(6, 3, 0.1), gap(0.15)] * 6, 6, 0.75),
        ([TRAIN, gap(3), TRAIN], 3, 0),
        ([spoken(), gap(0.4), TRAIN, TRAIN, gap(1), spoken()], 3, 0),
        ([syllables(3, 8, sound=whisper)], 3, 0),
    ],
)
def test_a_train_keeps_its_rate_and_its_pauses(parts, rate, paused):
    audio = take(*parts, snr_db=35)
    row, (start, end) = measure(audio, "pa"), seconds(find_take(audio, "pa").attempts[0])
    assert row["syllable_rate"] == pytest.approx(rate, rel=0.01)
    assert row["syllable_irregularity"] < 2
    assert row["pauses"] == pytest.approx(100 * paused / (end - start), abs=2)


def test_a_slow_train_is_counted_in_noise():
    audio = take(syllables(0.5, 5, 0.4), snr_db=12)
    assert measure(audio, "pa")["syllable_rate"] == pytest.approx(0.5, rel=0.01)


def test_only_the_attempt_is_heard_and_a_clean_take_is_heard_whole():
    clean, untidy = take(A, margin_s=0.3), take(spoken(), gap(4), A, gap(0.3), EE)
    np.testing.assert_array_equal(heard(clean), clean)
    assert len(heard(untidy)) / RATE == pytest.approx(2.2, abs=0.05)


def test_other_sounds_and_takes_without_an_attempt_reach_no_column_of_the_model():
    study = load_study("vowels").model_copy(
        update={"acoustics": ("voice", "egemaps", "spectral"), "encoders": ()}
    )
    sounds = [take(A), np.r_[take(A), take(EE, margin_s=0.2)], with_hum(take(gap(1)), 50, -15)]
    recordings = pd.DataFrame({"speaker": ["clean", "untidy", "untidy"], "task": "a"})
    read = Measurements([Clip(sound, task="a") for sound in sounds])
    speech = VoiceTasks(study, {})
    reasons = [outcome.reason for outcome in speech.outcomes(recordings, read)]
    assert reasons == ["", "", "no attempt: only mains hum was found"]
    kept = Selection(read, Measurements([]), [0, 1])
    clean, untidy = speech.design(recordings[:2], kept).to_numpy()
    np.testing.assert_allclose(untidy, clean, rtol=1e-3, atol=1e-3)


def test_the_whole_span_can_be_kept():
    audio = take(A, gap(1), A)
    known = {"speech": vowel_span(Clip(audio, task="a"), whole=True)}
    assert measure(audio, known=known)["voice_breaks"] == pytest.approx(100 / 3.5, abs=2)
    assert len(heard(audio, whole=True)) == len(audio)


def test_a_take_comes_back_from_a_store(tmp_path):
    sounds = [take(gap(1)), with_hum(take(A, gap(1), EE), 50, -15), take(A)]
    write_store(tmp_path / "s.h5", [vowel_span(Clip(x, task="a")) for x in sounds], {})
    stored = [TakeContents.from_row(row) for row in read_store(tmp_path / "s.h5")]
    assert list(map(repr, stored)) == [repr(find_take(x, "a")) for x in sounds]


def test_tasks_are_told_from_speech_with_their_edges():
    (vowel,) = find_vocal_tasks(take(spoken(), gap(0.5), EE))
    start = 1 + len(spoken()) / RATE
    assert (vowel.kind, vowel.vowel) == ("vowel", "i")
    assert seconds([vowel.start, vowel.end]) == pytest.approx([start, start + 2], abs=0.05)
    (train,) = find_vocal_tasks(take(TRAIN, TRAIN, gap(1), spoken()))
    assert train.kind == "train"
    assert seconds([train.start, train.end]) == pytest.approx([0.5, 5.66], abs=0.1)
    for audio in (take(spoken()), take(gap(2)), with_hum(take(gap(2)), 50, -10)):
        assert find_vocal_tasks(audio) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_attempts_and_cuts_never_overlap(seed):
    rng = np.random.default_rng(seed)
    parts = [A, EE, breath(), cough(), whisper(), TRAIN, spoken("say ah"), gap(0.2), gap(1)]
    audio = take(*(parts[i] for i in rng.integers(len(parts), size=4)), snr_db=rng.uniform(5, 60))
    for task in ("a", "ka"):
        found = find_take(audio, task)
        edges = np.ravel(sorted([*found.attempts, *((cut.start, cut.end) for cut in found.cuts)]))
        assert np.all(np.diff([0, *edges, len(audio)]) >= 0)
        assert bool(found.attempts) != bool(found.lack)


@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize("alternation", [0.1, 0.3])
def test_a_rough_voice_an_octave_over_the_mains_is_no_hum(mains_hz, alternation):
    rough = vowel(RATE, 2 * mains_hz, alternation=alternation).samples.astype(np.float32)
    assert find_take(rough, "a").hum_hz == 0
    humming = with_hum(held(f0=137), mains_hz, -15).astype(np.float32)
    assert find_take(humming, "a").hum_hz == mains_hz
