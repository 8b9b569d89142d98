"""The two recognisers' scores, brought to the written words."""

import numpy as np
import pytest

from dysgrade.assess.words.hearing import hear
from dysgrade.assess.words.placing import scored_words
from dysgrade.assess.words.written import spoken_ranges, tried_range, written
from dysgrade.features.recognisers.prompts import readings
from dysgrade.features.recognisers.whisper_prompts import written_words

TOKENS = [
    *["the", "The", "a", "cat,", "I", "don\N{RIGHT SINGLE QUOTATION MARK}t", "well-known", "(Dr."],
    *["21", "1984", "$5", "million", "3:30", "p.m.", "-", "&", "5", "kg", "NHS", "İyi", "ßa", "…"],
]


def ctc_row(prompt, poor=()):
    scores = [0.0 if word in poor else 1.0 for word in prompt.split() for _ in f"{word} "][:-1]
    starts = 3 * np.arange(len(prompt))
    frames = np.column_stack([starts, starts + 1])
    return {"prompt": prompt, "letter_scores": np.array(scores), "letter_frames": frames}


def whisper_row(*scores):
    starts = 10 * np.arange(len(scores))
    return {"word_scores": np.array(scores), "word_frames": np.column_stack([starts, starts + 10])}


def test_words_keep_their_case_and_lose_their_punctuation():
    text = '"IT\'S a well-known Straße" - 5% (Dr. Who)...'
    assert written(text) == ["IT'S", "a", "well-known", "Straße", "5%", "Dr", "Who"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a well-known cat", "A|WELL KNOWN|CAT"),
        ("in 1984 we", "IN|NINETEEN EIGHTY FOUR|WE"),
        ("in 1984 we", "IN|ONE THOUSAND NINE HUNDRED AND EIGHTY FOUR|WE"),
        ("take 5 kg now", "TAKE|FIVE|KILOGRAMS|NOW"),
        ("count 21 22 23", "COUNT|TWENTY ONE|TWENTY TWO|TWENTY THREE"),
        ("on March 3 I", "ON|MARCH|THE THIRD|I"),
        ("the NHS is", "THE|N H S|IS"),
        ("it is -5 here", "IT|IS|MINUS FIVE|HERE"),
        ("up → down", "UP||DOWN"),
    ],
)
def test_each_written_word_gets_its_spoken_ones(text, said):
    reading = said.replace("|", " ").split()
    ranges = spoken_ranges(written(text), reading, "en")
    assert "|".join(" ".join(reading[n] for n in own) for own in ranges) == said


def test_any_reading_of_any_text_is_shared_out_in_order():
    rng = np.random.default_rng(0)
    for _ in range(200):
        text = " ".join(["so", *rng.choice(TOKENS, rng.integers(8))])
        reading = " ".join(rng.choice(ways) for ways in readings(text)).split()
        words = written(text)
        assert len(words) == len(written_words(text, "en"))
        ranges = spoken_ranges(words, reading, "en")
        said = [n for own in ranges for n in own]
        assert all(ranges) and said == sorted(said) and set(said) == set(range(len(reading))), text


@pytest.mark.parametrize(
    ("attempted", "tried"),
    [(None, range(5)), ("", range(0)), ("THE CAT", range(2)), ("THE DOG", range(3, 5))],
)
def test_a_take_can_stop_early_or_start_late(attempted, tried):
    assert tried_range(["THE", "CAT", "SAW", "THE", "DOG"], attempted) == tried


def test_a_phrase_without_spaces_is_tried_only_if_all_of_it_is():
    assert tried_range(["今天很好", "我们去公园"], "今 天 很 好 我 们") == range(1)


def test_both_recognisers_meet_on_the_written_word():
    reading = "MY TWENTY ONE WELL KNOWN CATS"
    ctc, whisper = ctc_row(reading, poor=["ONE"]), whisper_row(0.1, 0.2, 0.3, 0.4)
    heard = hear("My 21 well-known cats.", "en", reading, None, ctc, whisper)
    assert [each.fit for each in heard] == [0.1, 0.2, 0.3, 0.4]
    assert [each.posterior for each in heard] == [1, 6 / 9, 1, 1]
    assert heard[1].span == (3 * len("MY "), 3 * len("MY TWENTY ONE"))


@pytest.mark.parametrize("recognisers", [("ctc",), ("whisper",), ("ctc", "whisper")])
def test_words_that_were_never_attempted_have_no_score_and_cost_the_others_nothing(recognisers):
    def words(text, attempted):
        ctc = ctc_row("THE CAT") if "ctc" in recognisers else None
        fits = [0.9, 0.9, 0, 0][: len(text.split())]
        whisper = whisper_row(*fits) if "whisper" in recognisers else None
        return scored_words(hear(text, "en", text.upper(), attempted, ctc, whisper), 0, "en")

    stopped, whole = words("the cat sat down", "THE CAT"), words("the cat", None)
    assert [word.score for word in stopped[:2]] == [word.score for word in whole]
    assert np.isnan([(word.score, word.start, word.end) for word in stopped[2:]]).all()
    assert not any(word.marked for word in stopped)


def test_a_word_that_stands_alone_needs_less_certainty_but_still_some():
    def marks(*fits):
        text = " ".join(["stop"] * len(fits))
        heard = hear(text, "en", text.upper(), None, None, whisper_row(*fits))
        return [word.marked for word in scored_words(heard, 0, "en")]

    assert marks(0.05) == [False] and marks(1e-5) == [True] and marks(0.05, 0.05) == [True, True]
