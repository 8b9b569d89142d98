from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dysgrade import load_model
from made_up_visits import assessed, grade_of, prompt, sentences, task, visit

RATES = np.array([100.0, 190, 130, 160, 220, 115])
JITTER = np.array([1.02, 0.98, 1.0, 1.01, 0.99, 1.0])
MODEL = load_model(Path(__file__).parents[3] / "results/speechocean")


def change(before, after, measure="words_per_minute"):
    (person,) = assessed(visit("one", before), visit("two", after)).people
    return next(each for each in person.changes if each.measure == measure)


def test_each_visit_is_compared_with_the_one_before_and_with_the_first():
    factors = {"a": 1, "b": 1, "c": 0.5, "d": 1}
    found = assessed(*(visit(name, sentences(RATES * by)) for name, by in factors.items()))
    table = found.changes
    assert [*table] == "speaker measure from to before after detectable verdict".split()  # noqa: SIM905
    assert table[["from", "to", "verdict"]].to_numpy().tolist() == [
        ["a", "b", "within error"],
        ["b", "c", "down"],
        ["a", "c", "down"],
        ["c", "d", "up"],
        ["a", "d", "within error"],
    ]
    values = found.speakers.set_index("visit").words_per_minute
    assert table.before.tolist() == values[table["from"]].tolist()
    assert table.after.tolist() == values[table.to].tolist()


def test_a_verdict_follows_from_the_numbers_beside_it():
    rng = np.random.default_rng(0)
    rates = [RATES * rng.lognormal(0, 0.3) * rng.lognormal(0, 0.1, 6) for _ in range(12)]
    table = assessed(*(visit(f"v{n}", sentences(own)) for n, own in enumerate(rates))).changes
    step = table.after - table.before
    expected = np.select([step > table.detectable, -step > table.detectable], ["up", "down"], "")
    assert table.verdict.replace("within error", "").tolist() == expected.tolist()
    assert table.verdict.nunique() == 3


def test_the_same_prompts_show_a_change_that_other_prompts_hide():
    slower = 0.75 * RATES * JITTER
    assert change(sentences(RATES), sentences(slower)).verdict == "down"
    assert change(sentences(RATES), sentences(slower, first=6)).verdict == "within error"


def test_prompts_pair_in_any_order_case_and_punctuation():
    later = sentences(0.75 * RATES * JITTER)
    retyped = [
        replace(t, recording=replace(t.recording, text=f"{t.recording.text.upper()}!"))
        for t in later
    ]
    expected = change(sentences(RATES), later).detectable
    assert change(sentences(RATES), retyped[::-1]).detectable == pytest.approx(expected)


def test_takes_that_agree_perfectly_still_have_the_floor():
    found = change(sentences(RATES), sentences(0.99 * RATES))
    assert found.verdict == "within error" and found.detectable > 0.02 * found.before


@pytest.mark.parametrize(
    ("before", "after", "measure", "reason"),
    [
        (sentences([150]), sentences([60], first=1), "words_per_minute", "texts differ"),
        (sentences(RATES), sentences(RATES / 2, language="it"), "words_per_minute", "languages"),
        (sentences(RATES), [task("a", hnr=20)], "words_per_minute", "no value"),
        ([task("a", hnr=20)], [task("i", hnr=5)], "a.hnr", "no value"),
        (
            sentences(RATES, words_right=90),
            [prompt(word, words_right=0) for word in ("yes", "no", "up")],
            "words_right",
            "tasks differ",
        ),
        (
            sentences(RATES, prompt_fit=88),
            [replace(take, snr_db=18) for take in sentences(RATES, prompt_fit=64)],
            "prompt_fit",
            "noise differs",
        ),
        ([task("a", cpps=20)], [replace(task("a", cpps=5), snr_db=8)], "a.cpps", "noise differs"),
    ],
)
def test_what_is_not_comparable_has_its_reason_and_no_error(before, after, measure, reason):
    language = after[0].recording.language
    (person,) = assessed(visit("one", before), visit("two", after, language=language)).people
    found = next(each for each in person.changes if each.measure == measure)
    assert found.verdict == "not comparable" and reason in found.reason
    assert np.isnan(found.detectable)


def test_word_lists_are_compared_under_both_of_their_names():
    before, after = ([prompt(f"w{n}", words_right=right) for n in range(20)] for right in (100, 0))
    for key in ("words_right", "word_list.words_right"):
        assert change(before, after, key).verdict == "down"


@pytest.mark.parametrize(
    ("drop", "first", "conditions", "verdict"),
    [
        (0.2, 0, {}, "within error"),
        (0.55, 0, {}, "down"),
        (0.55, 6, {}, "within error"),
        (2.0, 6, {}, "down"),
        (2.0, 0, {"snr_db": 3}, "not comparable"),
    ],
)
def test_the_score(drop, first, conditions, verdict):
    later = [replace(t, **conditions) for t in sentences(RATES, first, score=8 - drop)]
    one = visit("one", sentences(RATES, score=8), grade_of(8, MODEL))
    found = assessed(one, visit("two", later, grade_of(8 - drop, MODEL)), model=MODEL)
    assert found.changes.set_index("measure").verdict["score"] == verdict


def test_single_words_at_one_visit_leave_the_scores_of_its_sentences_comparable():
    one = visit("one", sentences(RATES, score=8), grade_of(8, MODEL))
    two = visit("two", [*sentences(RATES, score=6), prompt("cat")], grade_of(6, MODEL))
    assert assessed(one, two, model=MODEL).changes.set_index("measure").verdict["score"] == "down"
