"""The search, on pieces whose letters and voices are made up, so that the answer is known."""

import string

import numpy as np
import pytest
from scipy.special import log_softmax

from dysgrade.assess.splitting.hearing.listening import MARGIN, Piece
from dysgrade.assess.splitting.hearing.talkers import said_before
from dysgrade.assess.splitting.letters import chains_of, word_fits
from dysgrade.assess.splitting.placing import attempts_in, counted_attempts, first_reading
from dysgrade.assess.splitting.protocol import Item
from dysgrade.assess.splitting.search import Scene
from dysgrade.features.recognisers.ctc import Alphabet

ALPHABET = Alphabet({x: i for i, x in enumerate(["<PAD>", "|", *string.ascii_uppercase])}, 0)
SENTENCES = [
    "THE FERRY LEAVES AT NINE",
    "PUT MY COAT ON A HOOK",
    "WE BOUGHT SIX GREEN JUGS",
    "HER DOG IS AFRAID OF THUNDER",
    "LUNCH WILL BE VERY LATE",
]
TALK = ["NOW READ THIS ONE", "THANK YOU VERY MUCH", "TAKE YOUR TIME", "GOOD AND ANOTHER"]


def counted(prompts, turns, seed=0):
    """The turns that count for each prompt. A turn is (who, text, whether it is recognised)."""
    rng, pieces, at = np.random.default_rng(seed), [], 0
    voices = {who: rng.normal(size=60) for who in ("patient", "clinician")}
    sounds = {
        text: np.random.default_rng(list(text.encode())).normal(size=60) for _, text, _ in turns
    }
    for who, text, recognised in turns:
        frames = len(text) * (5 if recognised else 9)
        logits = np.zeros((frames + 2 * MARGIN, len(ALPHABET.ids)))
        logits[:, 0] = 12
        if recognised:
            logits[MARGIN + 5 * np.arange(len(text)), ALPHABET.spell(text)[:-1]] = 24
        at += int(rng.integers(30, 60))
        voice = voices[who] + rng.normal(size=60)
        sound = (0, frames / 50, voice[0], voice[1:20], voice[20:], (log_softmax(logits, axis=1),))
        course = sounds[text] + np.random.default_rng(at).normal(size=60) / 2
        pieces.append(Piece(at, at + frames, *sound, text * recognised, float(recognised), course))
        at += frames
    items = [Item(line, text) for line, text in enumerate(prompts, 1)]
    scene = Scene(items, pieces, [], dict(enumerate(prompts)), chains_of(prompts, ALPHABET, pieces))
    attempts = attempts_in(scene, *first_reading(scene))
    return {item: list(a.pieces) for item, a in counted_attempts(attempts).items()}


@pytest.mark.parametrize("seed", range(5))
def test_in_any_order_and_with_repeats_the_last_attempt_counts(seed):
    turns, last = [], {}
    for turn, item in enumerate(np.random.default_rng(seed).integers(5, size=7)):
        turns += [("clinician", TALK[turn % 4], True), ("patient", SENTENCES[item], True)]
        last[item] = [len(turns) - 1]
    assert counted(SENTENCES, turns, seed) == last


@pytest.mark.parametrize("recognised", [True, False])
def test_an_example_is_never_the_attempt_and_tells_which_item_follows(recognised):
    turns, last = [], {}
    for item, text in enumerate(SENTENCES):
        turns += [("clinician", TALK[item % 4], True), ("clinician", text, True)]
        if item != 2:
            turns.append(("patient", text, recognised))
            last[item] = [len(turns) - 1]
    assert counted(SENTENCES, turns) == last


def test_speech_that_is_not_recognised_at_all_is_placed_by_its_order():
    turns = [("patient", text, False) for text in SENTENCES]
    assert counted(SENTENCES, turns) == {item: [item] for item in range(5)}


def test_a_long_protocol_is_searched_in_any_order():
    """It has more prompts than are begun at any one piece."""
    rng = np.random.default_rng(0)
    words = " ".join(SENTENCES).split()
    prompts = [" ".join(rng.choice(words, 6)) for _ in range(60)]
    order = rng.permutation(60)[:20]
    turns = [("patient", prompts[item], True) for item in order]
    assert counted(prompts, turns) == {item: [turn] for turn, item in enumerate(order)}


def test_a_halting_reader_who_is_not_recognised_keeps_whole_turns():
    turns, last = [], {}
    for item, text in enumerate(SENTENCES):
        turns.append(("clinician", TALK[item % 4], True))
        last[item] = list(range(len(turns), len(turns) + len(text.split())))
        turns += [("patient", 2 * word, False) for word in text.split()]
    assert counted(SENTENCES, turns) == last


def test_a_passage_is_one_item_across_its_pauses():
    turns = [("patient", text, True) for text in [TALK[1], *SENTENCES, "WATER"]]
    assert counted([" ".join(SENTENCES), "WATER"], turns) == {0: [1, 2, 3, 4, 5], 1: [6]}


def test_an_item_that_is_asked_twice_gets_the_last_two_attempts():
    assert counted([SENTENCES[0]] * 2, [("patient", SENTENCES[0], True)] * 3) == {0: [1], 1: [2]}


def test_a_list_that_is_asked_twice_fills_both_rounds_whatever_their_order():
    order = [0, 2, 3, 4, 1] * 2
    turns = [("patient", SENTENCES[item], True) for item in order]
    expected = {item + 5 * (turn // 5): [turn] for turn, item in enumerate(order)}
    assert counted(SENTENCES * 2, turns) == expected


def test_other_speech_is_no_item():
    assert counted(SENTENCES, [("patient", text, True) for text in TALK]) == {}


def test_a_remark_does_not_take_the_place_of_the_attempt_before_it():
    turns = [("patient", text, True) for text in ["WATER", "SORRY", "APPLE", "OKAY"]]
    assert counted(["WATER", "APPLE"], turns) == {0: [0], 1: [2]}


@pytest.mark.parametrize("repeated", range(5))
def test_a_repeat_that_is_not_recognised_is_told_by_its_sound(repeated):
    words = ["BOAT", "FISH", "LAMP", "CORN", "DESK"]
    turns = [("patient", text, False) for text in words[: repeated + 1] + words[repeated:]]
    assert counted(words, turns) == {item: [item + (item >= repeated)] for item in range(5)}


def test_a_word_that_suits_every_piece_does_not_attract_them_all():
    shares = np.array([[0.98, 0.01, 0.01, 0], [0.6, 0.39, 0.01, 0], [0.6, 0.01, 0.39, 0], [0] * 4])
    fits = word_fits(shares, np.ones(4, bool))
    assert list(fits[:3].argmax(axis=1)) == [0, 1, 2]
    assert not fits[3].any()  # a long piece
    assert not fits[:, 3].any()  # a sentence


def test_a_word_that_is_said_over_and_over_teaches_its_voice_once():
    rng = np.random.default_rng(0)
    prints = rng.normal(size=(3, 60))[[0, 1, 0, 2, 0]] + rng.normal(size=(5, 60)) / 3
    pieces = [Piece(0, frames, 0, 0, 0, np.zeros(1)) for frames in (20, 20, 20, 20, 200)]
    assert list(said_before(pieces, prints)) == [False, False, True, False, False]


def test_a_word_that_is_asked_twice_is_no_repeat():
    words = ["BOAT", "FISH", "LAMP", "CORN", "CORN"]
    turns = [("patient", text, True) for text in words]
    assert counted(words, turns) == {item: [item] for item in range(5)}
