import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dysgrade.evaluation.metrics import (
    METRICS,
    score_table,
    speakers_of,
    tally_repeats,
    weighted_metrics,
)
from dysgrade.evaluation.predictions import probability_columns
from made_up_predictions import from_confusion, random_table


def by_scikit_learn(table):
    truth, decision = table["truth"], table["decision"]
    present = np.unique(truth)
    macro = {"labels": present, "average": "macro", "zero_division": 0}
    negatives = sk.multilabel_confusion_matrix(truth, decision, labels=present)[:, 0]
    return {
        "accuracy": sk.accuracy_score(truth, decision),
        "balanced_accuracy": sk.recall_score(truth, decision, **macro),
        "macro_precision": sk.precision_score(truth, decision, **macro),
        "macro_recall": sk.recall_score(truth, decision, **macro),
        "macro_f1": sk.f1_score(truth, decision, **macro),
        "weighted_f1": sk.f1_score(truth, decision, average="weighted", zero_division=0),
        "macro_specificity": np.mean(negatives[:, 0] / negatives.sum(axis=1)),
        "auroc": np.mean([sk.roc_auc_score(truth == k, table[f"p{k}"]) for k in present]),
        "ordinal_mae": sk.mean_absolute_error(truth, decision),
        "within_one": np.mean(abs(truth - decision) <= 1),
        "pearson": np.corrcoef(table["score"], table["true_score"])[0, 1],
        "score_mae": sk.mean_absolute_error(table["true_score"], table["score"]),
        "interval_coverage": table["true_score"].between(table.score_low, table.score_high).mean(),
        "interval_width": (table["score_high"] - table["score_low"]).mean(),
    }


def assert_matches(ours, expected):
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_every_metric_agrees_with_scikit_learn(seed):
    table = random_table(seed, classes=2 + seed % 5, most_recordings=1 + seed % 3 * 4)
    ours = score_table(table)
    assert_matches(ours, by_scikit_learn(table))
    labels = range(len(probability_columns(table)))
    assert ours["confusion"] == sk.confusion_matrix(table.truth, table.decision).tolist()
    expected = sk.precision_recall_fscore_support(
        table.truth, table.decision, labels=labels, zero_division=0
    )
    assert np.allclose(pd.DataFrame(ours["per_class"]).T, expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_counts_as_that_many_copies_of_the_speaker(seed):
    table = random_table(seed, speakers=9, most_recordings=6)
    speakers = speakers_of(table)
    copies = np.random.default_rng(seed).integers(0, 4, len(speakers))
    values = weighted_metrics(tally_repeats(table, speakers), copies[None].astype(float))
    copied = table.loc[table.index.repeat(copies[speakers.get_indexer(table["speaker"])])]
    assert_matches({name: value[0] for name, value in values.items()}, by_scikit_learn(copied))


def test_repeats_are_averaged_and_counted_once():
    table = random_table(3, repeats=3)
    ours = score_table(table)
    each = pd.DataFrame([by_scikit_learn(rows) for _, rows in table.groupby("repeat")])
    assert_matches(ours, each.mean().to_dict())
    assert (ours["n"], ours["repeats"], ours["speakers"]) == (20, 3, 20)
    assert np.sum(ours["confusion"]) == pytest.approx(20)


def test_the_published_aaf_headline():
    ours = score_table(from_confusion([[4, 0, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]]))
    published = {"accuracy": 0.867, "macro_f1": 0.812, "balanced_accuracy": 0.833}
    assert {name: round(ours[name], 3) for name in published} == published
    assert round(ours["ordinal_mae"], 3) == 0.133


def test_the_published_majority_row():
    ours = score_table(from_confusion([[0, 0, 0, 4], [0, 0, 0, 3], [0, 0, 0, 3], [0, 0, 0, 5]]))
    assert_matches(ours, {"macro_f1": 0.125, "ordinal_mae": 1.4, "auroc": 0.5, "pearson": None})


def test_the_published_hyb_dysnet_matrix():
    matrix = [
        [1, 5, 1, 2, 7], [0, 14, 4, 5, 9], [0, 17, 29, 22, 28], [1, 0, 28, 34, 49],
        [1, 0, 10, 34, 123],
    ]  # fmt: skip
    ours = score_table(from_confusion(matrix))
    assert (round(ours["accuracy"], 4), round(ours["macro_f1"], 4)) == (0.4741, 0.3656)


def test_a_single_true_class_leaves_the_macro_metrics_undefined():
    ours = score_table(from_confusion([[3, 1], [0, 0]]))
    assert (ours["accuracy"], ours["ordinal_mae"]) == (0.75, 0.25)
    for name in ("balanced_accuracy", "macro_f1", "weighted_f1", "auroc", "pearson"):
        assert ours[name] is None
    assert ours["per_class"][1] == {"precision": 0, "recall": None, "f1": 0, "support": 0}


def test_an_expected_rank_is_not_subtracted_from_a_listener_score():
    table = from_confusion([[2, 1], [0, 3]])
    assert score_table(table)["score_mae"] == pytest.approx(1 / 6)
    rated = score_table(table.assign(true_score=table["truth"] * 60 + 20))
    assert rated["score_mae"] is None
    assert rated["pearson"] == pytest.approx(0.5**0.5)


def test_the_mean_probability_decision_is_the_argmax_of_a_speaker_row():
    table = from_confusion([[2, 0], [0, 2]]).assign(decision=0)
    assert_matches(score_table(table), {"accuracy": 0.5, "mean_probability_accuracy": 1})
    assert score_table(table.assign(level="utterance"))["mean_probability_accuracy"] is None


def test_no_rows_give_no_metrics_and_mixed_levels_are_refused():
    table = random_table(0)
    empty = score_table(table.iloc[:0])
    assert empty.keys() == score_table(table).keys()
    assert empty["n"] == 0 and all(empty[name] is None for name in METRICS)
    with pytest.raises(ValueError, match="one level"):
        score_table(pd.concat([table, table.assign(level="utterance")]))
