"""A passage is graded as the sentences that its model was trained on."""

from dataclasses import replace
from math import nan

import numpy as np
import pytest

from dysgrade.assess.kinds.passages import MARGIN_S, parts_of
from dysgrade.assess.records import Word
from dysgrade.assess.words.written import written
from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.outcome import Outcome
from dysgrade.models.dysgrade.model_file import Training
from made_up_visits import prompt

SENTENCES = [
    "The kettle had boiled before the postman came.",
    "Please put the green jacket back!",
    'She said, "the early train is cheaper."',
]
PASSAGE = " ".join(SENTENCES)


def trained_on(usual=7, most=10):
    names = dict.fromkeys(("title", "population", "citation"), "")
    sizes = {"speakers": 9, "recordings": 90, "median_speech_s": 3}
    return Training(**names, **sizes, synthetic=True, median_words=usual, most_words=most)


def said(text, word_s=0.3, pauses=None):
    """`pauses` are the seconds before some words, by their place."""
    words, now = [], 0.0
    for place, word in enumerate(written(text)):
        now += (pauses or {}).get(place, 0)
        words.append(Word(word, now, now := now + word_s, 9, False))
    clip = Clip(np.arange(round(now * SAMPLE_RATE), dtype=np.float32), text)
    return replace(prompt(text), words=tuple(words)), clip


def texts(take, clip, **training):
    return [part.text for part in parts_of(take, clip, trained_on(**training))]


def test_cuts_fall_between_the_sentences_and_leave_a_hesitation_in():
    take, clip = said(PASSAGE, pauses={4: 2.0, 8: 1.0})
    parts = parts_of(take, clip, trained_on())
    assert [part.text for part in parts] == SENTENCES
    middle_of_pause = 8 * 0.3 + 2.0 + 0.5
    assert parts[0].audio[-1] / SAMPLE_RATE == pytest.approx(middle_of_pause + MARGIN_S, abs=1e-3)
    assert parts[1].audio[0] / SAMPLE_RATE == pytest.approx(middle_of_pause - MARGIN_S, abs=1e-3)


def test_without_punctuation_the_pauses_decide():
    take, clip = said(" ".join(written(PASSAGE)), pauses={8: 0.7, 14: 0.7})
    assert texts(take, clip) == [" ".join(written(each)) for each in SENTENCES]


@pytest.mark.parametrize("seed", range(20))
def test_every_word_and_sample_is_in_a_part(seed):
    rng = np.random.default_rng(seed)
    typed = rng.choice(["word", "end.", "so,", "well-known", "-", "1984"], rng.integers(40, 90))
    take, clip = said(" ".join(["First", *typed]), pauses=dict(enumerate(rng.random(99) ** 4)))
    parts = parts_of(take, clip, trained_on())
    assert " ".join(part.text for part in parts) == clip.text
    assert np.array_equal(np.unique(np.concatenate([part.audio for part in parts])), clip.audio)


def test_a_slow_sentence_stays_whole():
    assert not texts(*said(SENTENCES[0], word_s=3, pauses={3: 5, 6: 5}))


@pytest.mark.parametrize(("usual", "most"), [(0, 0), (1, 2), (20, 30)])
def test_a_model_of_format_1_of_words_or_of_passages_takes_it_whole(usual, most):
    assert not texts(*said(PASSAGE), usual=usual, most=most)


def test_an_abandoned_passage_stays_whole_and_one_read_in_part_ends_there():
    take, clip = said(PASSAGE)
    assert not texts(replace(take, outcome=Outcome(attempted="", abandoned=True)), clip)
    unsaid = [replace(word, start=nan, end=nan) for word in take.words[14:]]
    outcome = Outcome(attempted=" ".join(SENTENCES[:2]))
    take = replace(take, words=(*take.words[:14], *unsaid), outcome=outcome)
    assert texts(take, clip) == SENTENCES[:2]
