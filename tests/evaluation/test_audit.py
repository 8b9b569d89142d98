from functools import partial

import numpy as np
import pandas as pd
import pytest

from dysgrade.evaluation import audit
from dysgrade.evaluation.folds import make_partitions, official_partition, permutations
from dysgrade.models.dysgrade.nested import permuted_scores
from dysgrade.models.predictors import baseline_regression
from dysgrade.studies.settings import Folds
from simulated import simulated_cohort


def flagged(people, tables, seed, count=199):
    partition = make_partitions(people.truth, Folds(repeats=1), seed)[0]
    procedures = {
        name: partial(permuted_scores, baseline_regression(people, pd.DataFrame(x)), partition)
        for name, x in tables.items()
    }
    tests = {
        n: audit.permutation_test(p, people, partition, count, seed) for n, p in procedures.items()
    }
    weak = {name: audit.weakness(pd.DataFrame(x)) for name, x in tables.items()}
    return {name for name, test in audit.judge_confounds(tests, weak).items() if test["flagged"]}


def clean_tables(speakers, rng):
    widths = {"nonspeech": 20, "noise": 1, "age_sex": 2}
    tables = {name: rng.normal(size=(speakers, width)) for name, width in widths.items()}
    return tables | {"codec": rng.integers(2, size=(speakers, 1)).astype(float)}


def test_clean_tables_raise_a_false_alarm_in_about_five_percent():
    people = simulated_cohort((12, 6, 12))
    alarms = [
        bool(flagged(people, clean_tables(30, np.random.default_rng(seed)), seed))
        for seed in range(200)
    ]
    assert np.mean(alarms) <= 0.08  # 5 % and two standard errors


@pytest.mark.parametrize("sizes", [(4, 3, 3, 5), (12, 6, 12)])
def test_a_planted_confound_is_the_one_named(sizes):
    people = simulated_cohort(sizes)
    tables = clean_tables(sum(sizes), np.random.default_rng(0))
    tables["noise"] += 2 * people.truth[:, None]
    assert flagged(people, tables, 0) == {"noise"}


def test_holm_on_a_worked_case():
    adjusted = audit.with_holm({"a": {"p": 0.04}, "b": {"p": 0.01}, "c": {"p": 0.03}})
    assert [test["p_holm"] for test in adjusted.values()] == pytest.approx([0.06, 0.03, 0.06])


def test_partial_correlation_equals_its_formula():
    rng = np.random.default_rng(0)
    z = rng.normal(size=40)
    y = z + rng.normal(size=40)
    x = z + y + rng.normal(size=40)
    r = np.corrcoef([x, y, z])
    expected = (r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt((1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2))
    found = audit.partial_correlation(x[:, None], y, z[:, None], 0)
    assert found["low"] < found["partial_pearson"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified_and_permutations_keep_them_so(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=rng.integers(21, 90))
    for partition in make_partitions(truth, Folds(repeats=2), seed):
        counts = pd.crosstab(partition.part, truth)
        assert (counts.max() - counts.min() <= 1).all()
        for order in permutations(partition, 2, seed):
            assert sorted(order) == list(range(len(truth))) != list(order)
            assert pd.crosstab(partition.part, truth[order]).equals(counts)


def test_smoke_mode_tests_one_fold_per_class_and_an_official_split_only_its_own():
    truth = simulated_cohort((4, 3, 3, 5)).truth
    (smoke,) = make_partitions(truth, Folds(smoke=True), 0)
    assert truth[smoke.tested_speakers].tolist() == [0, 1, 2, 3]
    held_out = np.arange(15) % 4 == 0
    assert official_partition(truth, held_out, 5, 0).tested_speakers.tolist() == [0, 4, 8, 12]
