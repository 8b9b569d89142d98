import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from torchaudio.functional import forced_align

from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.timing import timing_table
from dysgrade.features.recognisers.alignment import best_ways
from dysgrade.features.recognisers.ctc import Alphabet, score
from dysgrade.features.recognisers.prompts import readings, spoken_form
from dysgrade.studies.loading import load_study
from tiny_encoder import BASE_ALONE, VOCABULARY

ALPHABET = Alphabet({token.upper(): index for index, token in enumerate(VOCABULARY)}, 0)
SAID = {
    "born in 1984.": ["born in nineteen eighty four", "born in nineteen hundred and eighty four"],
    "1905, 2005": ["nineteen oh five two thousand and five", "nineteen oh five twenty oh five"],
    "the 1980s": ["the nineteen eighties"],
    "1939\N{EN DASH}45": ["nineteen thirty nine to forty five"],
    "1,500": ["one thousand five hundred", "fifteen hundred"],
    "101": ["one hundred and one", "a hundred one", "one oh one"],
    "$5.50": ["five dollars and fifty cents", "five fifty", "five dollars fifty"],
    "£1 or 50p": ["one pound or fifty pence", "a pound or fifty p"],
    "€0.99, 20 €": ["ninety nine cents twenty euros"],
    "$1.5m": ["one point five million dollars", "one and a half million dollars"],
    "a $20 bill": ["a twenty dollar bill"],
    "2:00": ["two o'clock", "two"],
    "2:00 o'clock": ["two o'clock"],
    "14:05": ["fourteen oh five", "five past two"],
    "9.45 p.m.": ["nine forty five p m", "quarter to ten in the evening"],
    "9am-5pm": ["nine a m to five p m"],
    "5-10%": ["five to ten percent", "five to ten per cent"],
    "on 5 March": ["on the fifth of march", "on five march"],
    "Jan. 21st": ["january twenty first", "january the twenty first"],
    "3/5/2020": ["the third of may twenty twenty", "march fifth two thousand twenty"],
    "0.25": ["zero point two five", "point two five", "nought point two five"],
    "1½ and ¾": ["one and a half and three quarters"],
    "120/80": ["one hundred and twenty over eighty", "a hundred twenty over eighty"],
    "-5°C": ["minus five degrees celsius", "minus five degrees"],
    "1 kg, 10km": ["one kilogram ten kilometers", "a kilo ten kilometres"],
    "555-0134": ["five five five zero one three four", "five five five oh one three four"],
    "Mr. & Mrs Lee": ["mister and missus lee"],
    "Dr. Lee, Main St.": ["doctor lee main street"],
    "St. Paul, No. 5, etc.": ["saint paul number five et cetera"],
    "Henry VIII": ["henry eight", "henry the eighth"],
    "the BBC": ["the bbc", "the b b c"],
    "It\N{ACUTE ACCENT}s Bob`s, isn\N{MODIFIER LETTER APOSTROPHE}t it": ["it's bob's isn't it"],
    "\N{LEFT SINGLE QUOTATION MARK}co\N{SOFT HYPHEN}operate'": ["cooperate"],
}


def saying(words):
    """Log posteriors of these tokens said clearly, with a blank after each."""
    tokens = ALPHABET.spell(words.upper()) if isinstance(words, str) else words
    p = np.full((2 * len(tokens), 32), 0.1 / 31, dtype=np.float32)
    p[np.arange(len(p)), [state for token in tokens for state in (token, 0)]] = 0.9
    return np.log(p)


@pytest.mark.parametrize("written", SAID)
def test_each_reading_scores_as_if_it_were_written_out(written):
    assert spoken_form(written) == SAID[written][0].upper()
    for said in SAID[written]:
        row = score(saying(said), written, ALPHABET)
        assert (row["prompt"], row["cer"]) == (said.upper(), 0)
        np.testing.assert_equal(row, score(saying(said), said, ALPHABET))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("1984", "nineteen eighty five"),
        ("$5", "five"),
        ("2:00", "three o'clock"),
        ("Dr Lee", "lee"),
    ],
)
def test_another_value_or_a_missing_word_is_still_an_error(written, said):
    assert score(saying(said), written, ALPHABET)["cer"] > 0.1


@pytest.mark.parametrize("text", ["No. I may march in", "Can I mix it", "We wed.", "I AM IN"])
def test_plain_words_have_one_reading(text):
    assert readings(text) == [[text.upper().replace(".", "")]]


def test_a_passage_with_astronomically_many_readings():
    years = ["nineteen eighty four", "one thousand nine hundred eighty four", "one nine eight four"]
    said = " ".join(f"in {year}" for year in random.Random(0).choices(years, k=25))
    assert score(saying(said), "in 1984, " * 25, ALPHABET)["prompt"] == said.upper()


def test_with_too_few_frames_the_commonest_reading_stands():
    assert score(saying("a"), "1984", ALPHABET)["prompt"] == "NINETEEN EIGHTY FOUR"


@pytest.mark.parametrize("seed", range(30))
def test_the_choice_is_that_of_aligning_every_reading_with_torchaudio(seed):
    rng = np.random.default_rng(seed)
    stretches = [
        [[*rng.integers(2, 5, rng.integers(1, 4)).tolist(), 1] for _ in range(rng.integers(1, 4))]
        for _ in range(3)
    ]
    emissions = torch.tensor(rng.normal(0, 3, (20, 5))).log_softmax(-1)

    def fit(choice):
        target = [token for ways, n in zip(stretches, choice, strict=True) for token in ways[n]]
        return forced_align(emissions[None], torch.tensor([target]))[1].sum().item()

    best = max(map(fit, product(*(range(len(ways)) for ways in stretches))))
    assert fit(best_ways(emissions.numpy(), stretches, 0)) == pytest.approx(best)


def test_any_jumble_of_figures_and_signs_can_be_spelled():
    rng = random.Random(0)
    parts = [*"0012359:.,/-$£%' ½°&", "00", "9" * 20, "pm", "th", "s", "m", "May ", "Dr", " a "]
    for _ in range(1500):
        text = "".join(rng.choices(parts, k=rng.randint(1, 8)))
        for ways in readings(text):
            assert all(way and ALPHABET.can_spell(way) for way in ways), text


def test_rates_count_the_letters_of_the_chosen_reading(tmp_path):
    study, said = load_study("words", [BASE_ALONE]), "one thousand nine hundred eighty four"
    speech = {"tight_start": 0, "tight_end": 32_000, "pauses": 0, "pause_s": 0.0}
    rows = [score(saying(said), "1984", ALPHABET), {"prompt": ""}]

    def read(feature_set, columns):
        return [speech] * 2 if feature_set.name == "speech" else rows

    checkpoints = {e.name: Checkpoint(e.name, tmp_path, "") for e in study.encoders}
    table = timing_table(
        PromptedSpeech(study, checkpoints), pd.DataFrame({"text": ["1984"] * 2}), read
    )
    assert table.speaking_rate.tolist() == [32 / 2, 18 / 2]


def test_special_tokens_are_not_spelled_out():
    tokens = [ALPHABET.ids[token] for token in ("<S>", "C", "<UNK>", "T", "|", "</S>")]
    row = score(saying(tokens), "cat", ALPHABET)
    assert (row["heard"], row["cer"], row["insertions"]) == ("C?T", 1 / 3, 0)
