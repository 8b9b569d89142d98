"""Folds, permutations and intervals go by person, however many visits each has."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dysgrade.corpora.dataset import Dataset, check_classes, check_sites
from dysgrade.errors import UserError
from dysgrade.evaluation import audit
from dysgrade.evaluation.folds import Folding, Partition, deal_folds, permutations
from dysgrade.evaluation.intervals import metric_intervals
from dysgrade.evaluation.summary import change_agreement, within_sites
from dysgrade.models.network.split import make_split
from dysgrade.studies.loading import load_study
from dysgrade.studies.network import Network
from made_up_predictions import random_table
from simulated import simulated_cohort


def dataset_with(visits, ranks):
    person = np.repeat(np.arange(len(visits)), visits)
    rows = pd.DataFrame({"person": [f"P{n:02}" for n in person], "rank": ranks, "split": ""})
    rows = rows.assign(label=rows["rank"].astype(str), site=(person % 3).astype(str))
    return Dataset(pd.DataFrame(), rows, pd.DataFrame(), tuple(sorted(set(rows.label))))


def folding_of(dataset, scheme):
    return deal_folds(dataset, load_study("vowels", [f"folds.scheme={scheme}", "folds.repeats=3"]))


def with_copies(table, counts):
    rows = table.loc[table.index.repeat(counts)]
    return rows.assign(visit=rows.groupby(level=0).cumcount().astype(str)).reset_index(drop=True)


@pytest.mark.parametrize("scheme", ["by-size", "k-fold", "leave-one-out", "by-site"])
@pytest.mark.parametrize("seed", range(5))
def test_no_person_is_in_two_folds(scheme, seed):
    rng = np.random.default_rng(seed)
    visits = rng.integers(1, 6, rng.integers(8, 30))
    dataset = dataset_with(visits, rng.integers(3, size=visits.sum()))
    kept = rng.random(visits.sum()) < 0.9
    folding = Folding.from_stored(folding_of(dataset, scheme).stored()).among(kept)
    people = dataset.people[kept].to_numpy()
    for partition in (*folding.repeats, *folding.per_site, *filter(None, [folding.mixed])):
        assert pd.Series(partition.part).groupby(people).nunique().eq(1).all()
        assert np.array_equal(partition.person_of, pd.factorize(people)[0])
    few = scheme == "by-size" and len(visits) <= 20
    assert folding.repeats[0].leave_one_out == (few or scheme == "leave-one-out")


def test_a_permutation_hands_on_whole_series_in_their_order():
    visits = np.array([3, 3, 1, 2, 5, 2])
    partition = folding_of(dataset_with(visits, np.arange(16) % 2), "leave-one-out").repeats[0]
    person = partition.person_of
    for order in permutations(partition, 50, 0):
        givers = pd.Series(person[order]).groupby(person).unique().explode().astype(int)
        assert sorted(givers) == list(range(6))
        for taker, giver in givers.items():
            taken = order[person == taker]
            assert (np.diff(taken) >= 0).all()
            if visits[taker] == visits[giver]:
                assert taken.tolist() == np.flatnonzero(person == giver).tolist()


def test_a_trait_of_the_person_raises_no_more_alarms_than_it_should():
    rng, alarms = np.random.default_rng(0), {"by person": 0, "by visit": 0}
    for seed in range(200):
        visits = rng.integers(1, 8, 12)
        label, trait = rng.normal(size=(2, 12)).repeat(visits, axis=1)
        cohort = simulated_cohort([1, visits.sum() - 1])
        cohort = replace(cohort, scores=label + rng.normal(0, 0.3, len(label)))
        each = np.arange(len(label))
        for name, part in zip(alarms, (np.arange(12).repeat(visits), each), strict=True):
            partition = Partition(part, tuple(set(part)), person=part)
            scores = np.tile(trait, (100, 1))
            test = audit.permutation_test(lambda _, s=scores: s, cohort, partition, 99, seed)
            alarms[name] += test["p"] <= 0.05
    assert alarms["by person"] <= 16 and alarms["by visit"] > 30


def test_more_visits_of_the_same_people_narrow_no_interval():
    table = random_table(0)
    once, thrice = metric_intervals(table, 0), metric_intervals(with_copies(table, 3), 0)
    for metric in ("accuracy", "within_one", "macro_f1", "auroc", "pearson", "score_mae"):
        assert thrice[metric] == pytest.approx(once[metric])
    sites = pd.Series(list("ab") * 10, table.speaker)
    tripled = with_copies(table, 3)
    by_visit = tripled.set_index(["speaker", "visit"]).index
    found = within_sites(tripled, sites[tripled.speaker].set_axis(by_visit), 0)
    assert found["intervals"]["pearson"] == pytest.approx(
        within_sites(table, sites, 0)["intervals"]["pearson"]
    )
    x, y, z = np.random.default_rng(0).normal(size=(3, 20, 1))
    rows = np.arange(20).repeat(3)
    assert audit.partial_correlation(x[rows], y[rows, 0], z[rows], 0, rows) == pytest.approx(
        audit.partial_correlation(x, y[:, 0], z, 0)
    )


def test_one_person_with_many_visits_widens_the_binomial_interval():
    table = random_table(0).assign(decision=lambda rows: rows.truth)
    lopsided = with_copies(table, [60] + [1] * 19)
    assert metric_intervals(lopsided, 0)["accuracy"][0] < 0.2
    assert metric_intervals(table, 0)["accuracy"][0] == pytest.approx(0.025 ** (1 / 20))


def test_checks_count_people():
    with pytest.raises(UserError, match="'1' has only one speaker"):
        check_classes(dataset_with([1, 1, 1, 4], [0, 0, 0, 1, 1, 1, 1]).speakers, ["0", "1"])
    with pytest.raises(UserError, match="Only 2 speakers"):
        check_classes(dataset_with([3, 3], [0, 1] * 3).speakers, ["0", "1"])
    moved = dataset_with([2] * 6, [0, 1] * 6).speakers.assign(site=list("abaaaabbbbbb"))
    with pytest.raises(UserError, match="one site of P00"):
        check_sites(moved, ["0", "1"])
    people = np.array([0] * 20 + list(range(1, 12)))
    assert audit.weakness(pd.DataFrame({"x": people == 0}), people) == audit.CONSTANT
    assert not audit.weakness(pd.DataFrame({"x": [0, 1] * 12}), np.arange(12).repeat(2))


def test_change_is_from_each_visit_to_the_next_of_the_same_person():
    rng = np.random.default_rng(0)
    label = rng.integers(4, size=(12, 3)).astype(float)
    score = label + rng.normal(0, 0.8, label.shape) + rng.normal(0, 30, (12, 1))
    rows = pd.DataFrame({"speaker": np.arange(12).repeat(3), "repeat": 0})
    rows = rows.assign(score=score.ravel(), true_score=label.ravel())
    found = change_agreement(pd.concat([rows, rows.assign(repeat=1)], ignore_index=True), 0)
    x, y = np.diff(score).ravel(), np.diff(label).ravel()
    assert (found["speakers"], found["pairs"], found["changed"]) == (12, 24, (y != 0).sum())
    assert found["pearson"] == pytest.approx(stats.pearsonr(x, y)[0], abs=1e-5)
    assert found["same_direction"] == pytest.approx((x * y > 0)[y != 0].mean())
    assert found["intervals"]["pearson"][0] < found["pearson"] < found["intervals"]["pearson"][1]
    assert change_agreement(rows.drop_duplicates("speaker"), 0) == {}
    still = change_agreement(rows.assign(true_score=1.0), 0)
    assert (still["pearson"], still["same_direction"]) == (None, None)


def test_the_network_validates_on_people_whom_it_does_not_train_on():
    person = np.arange(14).repeat(3)
    cohort = replace(
        simulated_cohort([1, 41]), people=person, truth=(person + np.arange(42) % 3) // 8
    )
    partition = Partition(person % 7, tuple(range(7)), person=person)
    for fold in partition.tested:
        split = make_split(cohort, partition, fold, np.arange(42), Network(), 0)
        sets = [set(person[rows]) for rows in (split.train, split.validation, split.test)]
        assert all(sets) and sum(map(len, sets)) == 14
