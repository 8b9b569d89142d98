import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from dysgrade.evaluation.intervals import exact_binomial, metric_intervals, paired_difference
from dysgrade.evaluation.metrics import score_table
from made_up_predictions import from_confusion, random_table


@pytest.mark.parametrize("right", [0, 1, 7, 13, 15])
def test_the_binomial_interval_is_scipys(right):
    assert exact_binomial(right, 15) == pytest.approx(list(binomtest(right, 15).proportion_ci()))


def test_speaker_accuracy_gets_the_exact_interval():
    table = from_confusion([[4, 0, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]])
    twice = pd.concat([table, table.assign(repeat=1)])
    for rows in (table, twice):
        assert np.round(metric_intervals(rows, 42)["accuracy"], 3).tolist() == [0.595, 0.983]


def test_utterance_accuracy_matches_a_plain_bootstrap_over_speakers():
    table = random_table(1, speakers=12, most_recordings=9)
    right = [(rows.truth == rows.decision).to_numpy() for _, rows in table.groupby("speaker")]
    draws = np.random.default_rng(42).integers(12, size=(2000, 12))
    plain = [np.concatenate([right[s] for s in draw]).mean() for draw in draws]
    assert metric_intervals(table, 42)["accuracy"] == pytest.approx(
        np.percentile(plain, [2.5, 97.5])
    )


def test_more_copies_of_the_same_recordings_narrow_nothing():
    table = random_table(2, most_recordings=4)
    once, tenfold = metric_intervals(table, 0), metric_intervals(pd.concat([table] * 10), 0)
    for name in ("accuracy", "macro_f1", "auroc", "pearson"):
        assert tenfold[name] == pytest.approx(once[name])


@pytest.mark.parametrize(
    "metric", ["accuracy", "macro_f1", "balanced_accuracy", "auroc", "pearson"]
)
def test_a_paired_difference_uses_the_common_repeats_and_speakers(metric):
    a, b = random_table(4, repeats=3, noise=0.2), random_table(4, repeats=2, noise=3)
    b = b[b["speaker"] != "S03"]
    shared = a[(a["repeat"] < 2) & (a["speaker"] != "S03")]
    paired = paired_difference(a, b, metric, 0)
    assert paired["difference"] == pytest.approx(
        score_table(shared)[metric] - score_table(b)[metric]
    )
    assert 0 < paired["low"] < paired["difference"] < paired["high"]
    assert paired["repeats"] == 2
    itself = paired_difference(a, a.iloc[::-1], metric, 0)
    assert [itself["low"], itself["high"]] == pytest.approx([0, 0], abs=1e-9)


def test_an_undefined_difference_is_none():
    table = random_table(5)
    nothing = {"difference": None, "low": None, "high": None}
    constant = table.assign(score=0.1)
    assert paired_difference(table, constant, "pearson", 0) == {**nothing, "repeats": 1}
    assert paired_difference(table, table.assign(repeat=1), "auroc", 0) == {**nothing, "repeats": 0}
