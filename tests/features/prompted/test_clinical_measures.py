"""Rates, pauses, pitch and words right, on signals and transcripts whose values are known."""

from functools import cache
from math import isnan

import numpy as np
import pandas as pd
import pytest
from parselmouth.praat import call

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.catalogue import in_units, main_keys, own_keys
from dysgrade.features.in_memory import Measurements
from dysgrade.features.prompted.counting import is_connected, syllables
from dysgrade.features.prompted.intonation import intonation
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.words_right import among_top_tokens, in_transcript
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.studies.loading import load_study
from known_voices import vowel

# Text, words and syllables.
RAIN = ("The morning rain will arrive in a minute.", 8, 11)
MELON = ("We were all given a yellow melon in 1990.", 10, 15)


@cache
def said(text, words_per_minute=150):
    """Synthetic speech, from its first sound to its last."""
    voice = call("Create SpeechSynthesizer", "English (America)", "Male3")
    call(voice, "Speech output settings", SAMPLE_RATE, 0.0, 1.0, 1.0, words_per_minute, "IPA")
    audio = call(voice, "To Sound", spoken_form(text).lower(), False)[0].values[0]
    first, last = np.flatnonzero(np.abs(audio) > 0.01 * np.abs(audio).max())[[0, -1]]
    return 0.3 * audio[first:last]


def take(*parts):
    """Speech and seconds of silence, with a second of silence at either end."""
    audio = np.concatenate(
        [np.zeros(int(x * SAMPLE_RATE)) if np.isscalar(x) else x for x in (1, *parts, 1)]
    )
    return (audio + 1e-4 * np.random.default_rng(0).standard_normal(len(audio))).astype("f4")


def seconds(*parts):
    return len(take(*parts)) / SAMPLE_RATE - 2


def measured(takes, language="en", **columns):
    changes = {"encoders": (), "acoustics": ("voice",), "language": language}
    speech = PromptedSpeech(load_study("words").model_copy(update=changes), {})
    table = pd.DataFrame({"speaker": "s", "task": "", "text": [t for t, _ in takes], **columns})
    read = Measurements([Clip(audio, text) for text, audio in takes])
    return speech.recording_measures(table, read), speech.speaker_measures(table, read).iloc[0]


@pytest.mark.parametrize("pace", [90, 150, 220])
@pytest.mark.parametrize("pause", [0.5, 2.0])
def test_rates_and_pauses_of_a_known_passage(pace, pause):
    parts = said(RAIN[0], pace), pause, said(MELON[0], pace)
    _, found = measured([(f"{RAIN[0]} {MELON[0]}", take(*parts))])
    time = seconds(*parts)
    assert found.words_per_minute == pytest.approx(60 * 18 / time, rel=0.04)
    assert found.syllables_per_second == pytest.approx(26 / time, rel=0.04)
    assert found.syllables_without_pauses == pytest.approx(26 / (time - pause), rel=0.04)
    assert found.pause_time == pytest.approx(100 * pause / time, abs=2)
    assert found.pauses_per_minute == pytest.approx(60 / time, rel=0.04)


def test_a_visit_is_pooled_by_time_and_its_single_words_are_kept_apart():
    slow = said(RAIN[0], 90), 2.0, said(MELON[0], 90)
    sentences = [(f"{RAIN[0]} {MELON[0]}", take(*slow)), (RAIN[0], take(said(RAIN[0], 220)))]
    word = ("melon", take(said("melon")))
    takes, both = measured([*sentences, word])
    time = seconds(*slow) + seconds(said(RAIN[0], 220))
    assert both.words_per_minute == pytest.approx(60 * 26 / time, rel=0.04)
    assert takes.words_per_minute.mean() > 1.3 * both.words_per_minute
    assert takes.loc[2, ["words_per_minute", "pause_time", "pitch_variation"]].isna().all()
    assert both["word_list.syllables_per_second"] == takes.syllables_per_second[2]
    alone = measured(sentences)[1]
    pd.testing.assert_series_equal(both[alone.index], alone)


def test_single_words_alone_are_repeated_under_the_plain_keys_and_shown_once():
    takes, visit = measured([("melon", take(said("melon")))])
    assert isnan(visit.syllables_per_second)  # so it enters no range of connected speech
    row = in_units(visit.to_frame().T, takes).iloc[0]
    assert row.syllables_per_second == row["word_list.syllables_per_second"] > 0
    assert isnan(row.words_per_minute)
    assert main_keys(own_keys(row)) == ["word_list.syllables_per_second"]


def test_the_first_page_has_one_vowel_and_goes_by_subsystem():
    keys = ["words_per_minute", "i.hnr", "a.hnr", "i.phonation_time", "cer", "words_right", "a.f1"]
    assert main_keys(keys) == ["i.phonation_time", "a.hnr", "words_right", "words_per_minute"]


def test_only_the_words_attempted_count_and_silence_has_no_rate():
    text, audio = f"{RAIN[0]} {MELON[0]}", take(said(RAIN[0]))
    attempted = [spoken_form(RAIN[0]), "", None]
    takes, _ = measured([(text, audio), (text, audio), (text, take(1))], attempted=attempted)
    assert takes.words_per_minute[0] == pytest.approx(480 / seconds(said(RAIN[0])), rel=0.06)
    assert takes.loc[1:, ["words_per_minute", "syllables_per_second"]].isna().all(axis=None)


@pytest.mark.parametrize("f0", [90, 220])
def test_pitch_variation_of_a_known_melody(f0):
    def variation(audio):
        spans = {"speech": {"tight_start": 0, "tight_end": len(audio)}}
        return intonation(Clip(audio, RAIN[0], known=spans), "en")["pitch_variation"]

    # The quartiles of a sinusoid lie at 0.707 of its depth.
    quartiles = 12 * np.log2(1 + 0.2 * np.sqrt(0.5) * np.array([-1, 1]))
    sung = vowel(SAMPLE_RATE, f0, 2, fm=(1, 0.2)).samples
    assert variation(sung) == pytest.approx(np.ptp(quartiles) / 1.349, rel=0.05)
    assert variation(vowel(SAMPLE_RATE, f0, 1).samples) < 0.05
    assert isnan(variation(np.random.default_rng(0).standard_normal(2 * SAMPLE_RATE)))


@pytest.mark.parametrize(
    ("prompt", "heard", "right"),
    [
        ("THE SEA IS BLUE", "THE SEE IS BLEW", 4),
        ("THE SEA IS BLUE", "OH THE SEA UM IS BLUE", 4),
        ("THE SEA IS BLUE", "THE TEA BLUE", 2),
        ("THE SEA IS BLUE", "", 0),
        ("I GO EVERY DAY", "EYE GO EVERYDAY", 4),
        ("A SUNFLOWER GREW", "A SUN FLOUR GLUE", 2),
        ("ONE TWO THREE", "THREE TWO ONE", 1),
        ("NO NO NO", "KNOW", 1),
    ],
)
def test_words_right(prompt, heard, right):
    assert in_transcript(prompt, heard, "en") == right / len(prompt.split())


def test_each_spoiled_word_costs_one_word():
    rng, words = np.random.default_rng(0), spoken_form(f"{RAIN[0]} {MELON[0]}").split()
    for _ in range(50):
        spoiled = rng.random(len(words)) < rng.random()
        heard = [
            rng.choice(["", "XQZ"]) if bad else w for w, bad in zip(words, spoiled, strict=True)
        ]
        share = in_transcript(" ".join(words), " ".join(heard), "en")
        assert share == pytest.approx(1 - spoiled.mean())


def test_whisper_has_a_word_right_only_with_all_its_tokens():
    forced = {"token_words": np.array([0, 1, 1, 2]), "token_top": np.array([1, 1, 0, 1], bool)}
    assert among_top_tokens(forced) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("language", "split"),
    [
        ("en", "beau-ti-ful through i-de-a strengths blor-tle zibe zib-bet-ed"),
        (
            "de",
            "Ge-mein-de Zeit Ge-fäng-nis neu-en Quel-le The-a-ter Bäu-me die-se Op-tion Ru-i-ne",
        ),
        ("es", "nue-va se-gui-da dí-a a-ho-ra a-quí ciu-dad le-er y hoy pa-ís buey lle-gue"),
        ("it", "nuo-vo a-iu-to più chia-ve ma-e-stro sei qua-le co-sì cui mes-sag-gio"),
        ("pl", "dzie-ci nie-bo przy-ja-ciel"),
        ("hu", "fi-a-tal kö-szö-nöm"),
        ("tr", "sa-at ı-şık öğ-ret-men"),  # noqa: RUF001
        ("ru", "мо-ло-ко мо-я съесть"),
        ("uk", "ї-жа мрі-я"),
        ("be", "воўк дзя-куй"),
    ],
)
def test_syllables(language, split):
    found = {
        w: syllables(spoken_form(w.replace("-", ""), language), language) for w in split.split()
    }
    assert found == {word: word.count("-") + 1 for word in split.split()}


@pytest.mark.parametrize(("text", "language"), [("ho 21 anni", "it"), ("elle parle vite", "fr")])
def test_syllables_that_the_spelling_hides_are_not_counted(text, language):
    assert isnan(syllables(spoken_form(text, language), language))


def test_connected_speech_is_told_from_words():
    for text in ("melon", "ice cream", "1,000,000", "cat, dog, ice cream, house", "Bed. Cat. Sun."):
        assert not is_connected(text, "en"), text
    for text in (RAIN[0], "Yes, I do.", "WE LIKE IT", "Well, no, I never said that."):
        assert is_connected(text, "en"), text
    assert is_connected("今天的天气非常好", "zh") and not is_connected("天气", "zh")
