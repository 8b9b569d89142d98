import json

import pandas as pd

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.summary import summarise
from made_up_predictions import from_confusion, random_table

A, B = Entry("a", "A"), Entry("b", "B")
CORPUS = {
    "name": "trial", "synthetic": True, "smoke": False, "headline": "dysgrade", "seed": 42,
    "classes": ["d", "c", "b", "a"],
}  # fmt: skip


def test_levels_are_kept_apart_and_a_missing_one_is_null():
    speakers, utterances = random_table(0), random_table(1, most_recordings=5)
    models = {A: pd.concat([speakers, utterances]), Entry("c", "C", "exploratory"): speakers}
    summary = summarise(CORPUS, models, {Entry("noise", "Noise"): speakers}, {"findings": []})
    both, fixed = summary["models"].values()
    assert (both["speaker"]["n"], both["utterance"]["n"]) == (20, len(utterances))
    assert both["speaker"] == fixed["speaker"] == summary["baselines"]["noise"]["speaker"]
    assert (both["exploratory"], fixed["exploratory"]) == (False, True)
    assert fixed["utterance"].keys() == both["utterance"].keys()
    assert (fixed["utterance"]["n"], fixed["utterance"]["accuracy"]) == (0, None)
    assert [entry["label"] for entry in both["speaker"]["per_class"]] == CORPUS["classes"]


def test_it_is_strict_json_that_row_order_does_not_change():
    table = pd.concat([random_table(2, repeats=2), random_table(3, most_recordings=4)])
    single_class = from_confusion([[1, 1], [0, 0]])
    texts = {
        json.dumps(summarise(CORPUS, {A: rows, B: single_class}, {}, None), allow_nan=False)
        for rows in (table, table.sample(frac=1, random_state=0))
    }
    assert len(texts) == 1
