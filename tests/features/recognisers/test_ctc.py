import numpy as np
import pytest

from dysgrade.audio.clip import Clip
from dysgrade.features.prompted.timing import timing
from dysgrade.features.recognisers import alignment
from dysgrade.features.recognisers.ctc import (
    WORST_NLL_PER_LETTER,
    Alphabet,
    CtcRecogniser,
    recogniser,
    score,
)
from dysgrade.features.recognisers.prompts import sounds_alike, spoken_form
from tiny_encoder import VOCABULARY

ALPHABET = Alphabet({token.upper(): index for index, token in enumerate(VOCABULARY)}, 0)


def emitting(frames, certainty=0.9):
    """Log posteriors that favour one token a frame; "_" is the blank."""
    p = np.full((len(frames), 32), (1 - certainty) / 31, dtype=np.float32)
    p[np.arange(len(frames)), [ALPHABET.ids.get(c, 0) for c in frames]] = certainty
    return np.log(p)


def test_a_word_said_right():
    row = score(emitting("_CAAT|__"), "cat", ALPHABET)
    assert (row["heard"], row["exact"], row["cer"], row["blank"]) == ("CAT", 1, 0, 3 / 8)
    assert row["posterior"] == row["conf"] == pytest.approx(0.9)
    assert row["margin"] == pytest.approx(0.9 - 0.1 / 31)
    assert row["entropy"] == pytest.approx(-0.9 * np.log(0.9) - 0.1 * np.log(0.1 / 31))
    assert row["letter_frames"].tolist() == [[1, 2], [2, 4], [4, 5]]


def test_the_likelihood_of_the_only_path():
    row = score(emitting("CAT|"), "cat", ALPHABET)
    assert row["nll_char"] == row["nll_frame"] == pytest.approx(-np.log(0.9))


@pytest.mark.parametrize(
    ("frames", "kind"),
    [("_BAT|", "substitutions"), ("__AT|", "deletions"), ("CAST|", "insertions")],
)
def test_each_kind_of_error(frames, kind):
    row = score(emitting(frames), "cat", ALPHABET)
    assert row[kind] == row["cer"] == pytest.approx(1 / 3)


def test_the_weak_letter_has_the_low_score():
    assert score(emitting("CUT|"), "cat", ALPHABET)["letter_scores"].round(1).tolist() == [
        0.9,
        0,
        0.9,
    ]


def test_more_letters_than_frames_scores_worst_but_best_as_published():
    row = score(emitting("NA"), "naturalization", ALPHABET)
    assert (row["nll_char"], row["posterior"]) == (WORST_NLL_PER_LETTER, 0)
    assert (
        score(emitting("NA"), "naturalization", ALPHABET, undefined_as_zero=True)["nll_char"] == 0
    )


@pytest.mark.parametrize("text", ["привет", "?!"])
def test_a_prompt_that_cannot_be_spelled_is_undefined(text):
    row = score(emitting("CAT|"), text, ALPHABET)
    assert np.isnan(row["cer"]) and "cannot spell" in row["reason"]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("X-ray", "X RAY"),
        ("“It\N{RIGHT SINGLE QUOTATION MARK}s 35, protégé!”", "IT'S THIRTY FIVE PROTEGE"),
        ("the 2nd of 1,000", "THE SECOND OF ONE THOUSAND"),
        ("2.5% & a_b", "TWO POINT FIVE PERCENT AND A B"),
    ],
)
def test_spoken_form(text, spoken):
    assert spoken_form(text) == spoken


@pytest.mark.parametrize(
    ("heard", "prompt", "alike"),
    [
        ("TO", "TWO", True), ("WRITE", "RIGHT", True), ("THEIR", "THERE", True),
        ("XRAY", "X RAY", True), ("BOUQUETS", "BOQUETS", True), ("WHISKY", "WHISKEY", True),
        ("TEA", "TWO", False), ("", "A", False), ("BLORP", "BLARP", False),
    ],
)  # fmt: skip
def test_sounds_alike(heard, prompt, alike):
    assert sounds_alike(heard, prompt) is alike


def test_a_homophone_sounds_right_and_is_not_exact():
    row = score(emitting("FOR|_"), "four", ALPHABET)
    assert (row["sounds_right"], row["exact"]) == (1, 0)


@pytest.mark.parametrize(
    ("speech", "known", "reason"),
    [
        ("en-GB", "en", ""),
        ("en", "en_US", ""),
        ("de-AT", "en", "the speech is in 'de' and the recogniser knows 'en'"),
    ],
)
def test_a_region_does_not_change_the_language(tiny_checkpoint, speech, known, reason):
    clip = Clip(np.zeros(0), "2", known={"encoded": {"log_posteriors": emitting("TWO|")}})
    (row,) = recogniser([clip], tiny_checkpoint, speech, known, True, False)
    assert (row["reason"], row["exact"] == 1) == (reason, not reason)


def test_every_row_has_the_declared_columns():
    ctc, encoded = CtcRecogniser(ALPHABET, frozenset({"en"})), {"log_posteriors": emitting("A|")}
    scored = ctc.score(encoded, "a", "en")
    assert {key for key, value in scored.items() if isinstance(value, float)} == set(ctc.columns)
    unscored = CtcRecogniser(None, ctc.languages).score(encoded, "a", "en")
    assert unscored.keys() == scored.keys() and "vocab.json" in unscored["reason"]


def test_timing():
    row = timing("go on", {"tight_start": 8000, "tight_end": 40_000, "pauses": 1, "pause_s": 0.4})
    assert (row["speaking_rate"], row["articulation_rate"], row["pause_share"]) == (2, 2.5, 0.2)


def test_a_passage_in_stretches_scores_as_it_does_whole(monkeypatch):
    rng = np.random.default_rng(0)
    words = rng.choice(["THE", "NORTH", "WIND", "AND", "SUN", "WERE", "AGREED"], 150)
    said = [letter if rng.random() < 0.9 else "Z" for letter in "|".join(words) + "|"]
    frames = emitting("".join(letter + "_" * rng.integers(1, 4) for letter in said), 0.99)
    whole = score(frames, " ".join(words), ALPHABET)
    monkeypatch.setattr(alignment, "SHORTEST_STRETCH", 200)
    assert len(alignment._cuts(frames, ALPHABET.spell(" ".join(words)), 0)) > 8
    cut = score(frames, " ".join(words), ALPHABET)
    assert cut["nll_char"] == pytest.approx(whole["nll_char"], rel=1e-3)
    assert cut["posterior"] == pytest.approx(whole["posterior"])
    heard = whole["letter_scores"] > 0.5
    np.testing.assert_array_equal(cut["letter_frames"][heard], whole["letter_frames"][heard])
