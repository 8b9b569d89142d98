"""What the audit says where a test has no chance."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dysgrade.evaluation import audit
from dysgrade.evaluation.findings import findings
from dysgrade.evaluation.folds import make_partitions
from dysgrade.models.dysgrade.nested import permuted_scores
from dysgrade.models.predictors import baseline_regression
from dysgrade.paper.tables.audit import paired_table, permutation_table
from dysgrade.studies.settings import Folds
from made_up_predictions import random_table
from simulated import simulated_cohort


def permuted(people, values, count=199):
    partition = make_partitions(people.truth, Folds(repeats=1), 0)[0]
    procedure = partial(permuted_scores, baseline_regression(people, values), partition)
    return audit.permutation_test(procedure, people, partition, count, 0)


def judged(people, tables, count=199):
    tables = {name: pd.DataFrame(values) for name, values in tables.items()}
    tests = {name: permuted(people, values, count) for name, values in tables.items()}
    return audit.judge_confounds(tests, {n: audit.weakness(t) for n, t in tables.items()})


def said(**parts):
    empty = {"confounds": {}, "permutation_tests": {}, "paired": [], "duplicates": []}
    return " ".join(findings(empty | {"beyond_confounds": None} | parts))


@pytest.mark.parametrize("scores", [[0, 0, 0, 1, 1, 1], [90, 84, 88, 10, 25, 20]])
@pytest.mark.parametrize("ages", [[28, 28, 28, 80, 80, 80], [27, 28, 30, 81, 79, 80]])
def test_three_young_women_and_three_old_men_are_never_called_clean(scores, ages):
    scores = np.array(scores, float)
    people = replace(simulated_cohort((3, 3)), scores=scores, recording_scores=scores)
    confounds = judged(people, {"age_sex": {"age": ages, "sex": [1, 1, 1, 0, 0, 0]}}, 999)
    test = confounds["age_sex"]
    assert test["class_p"] == pytest.approx(2 / 20, abs=0.03)
    assert test["flagged"] or test["untestable"] == audit.TOO_FEW_SPEAKERS
    assert "No confound" not in said(confounds=confounds)


def test_a_model_on_six_speakers_cannot_be_tested_against_chance():
    people = simulated_cohort((3, 3))
    test = audit.judge_alone(permuted(people, pd.DataFrame(people.scores)))
    assert "dysgrade cannot be tested" in said(permutation_tests={"dysgrade": test})


def test_predictors_that_few_speakers_have_hide_no_other_confound():
    people, rng = simulated_cohort((20, 20)), np.random.default_rng(0)
    tables = {
        "codec": np.arange(40.0) == 3,
        "noise": np.where(np.arange(40) % 8, np.nan, rng.normal(size=40)),
        "age_sex": people.truth + rng.normal(0, 0.5, 40),
    }
    confounds = judged(people, tables)
    assert [t["untestable"] for t in confounds.values()] == [audit.CONSTANT, audit.SPARSE, ""]
    assert confounds["age_sex"]["p_holm"] == confounds["age_sex"]["p"]
    assert "No confound" not in said(confounds=confounds)
    results = SimpleNamespace(title_of=str, audit={"confounds": confounds, "permutation_tests": {}})
    verdicts = sorted(row[-1] for row in permutation_table(results).rows)
    assert verdicts == ["cannot be tested"] * 3 + ["confound"]


@pytest.mark.parametrize("speakers", [5, 6])
def test_five_speakers_cannot_tell_two_models_apart(speakers):
    tables = [random_table(seed, speakers) for seed in (0, 1)]
    names = {"a": "one", "b": "other", "level": "speaker", "metric": "accuracy"}
    paired = [names | audit.paired_test(*tables, "accuracy", 0)]
    (row,) = paired_table(SimpleNamespace(title_of=str, unit_of=str, audit={"paired": paired})).rows
    assert ("one cannot be tested" in said(paired=paired)) == (speakers == 5)
    assert (row[-1] == "cannot be tested") == (speakers == 5)


@pytest.mark.parametrize(("count", "reason"), [(19, audit.TOO_FEW_PERMUTATIONS), (199, "")])
def test_clean_predictors_are_cleared_only_by_enough_permutations(count, reason):
    noise = np.random.default_rng(1).normal(size=(2, 30))
    tables = {"noise": noise[0], "age_sex": noise[1]}
    confounds = judged(simulated_cohort((15, 15)), tables, count)
    assert {test["untestable"] for test in confounds.values()} == {reason}
    assert ("No confound" in said(confounds=confounds)) == (not reason)


def test_flagged_covariates_stay_when_there_is_no_room_for_the_usual():
    rng = np.random.default_rng(0)
    target, scores = pd.Series(rng.normal(size=9)), pd.DataFrame(rng.normal(size=9))
    flagged, usual = (
        pd.DataFrame(rng.normal(size=(9, 2)), columns=list(names)) for names in ("ab", "cd")
    )
    assert audit.beyond_confounds(scores, target, flagged, usual, 0)["adjusted_for"] == ["a", "b"]
    for covariates in (flagged.assign(a=target), flagged.join(usual)):
        beyond = audit.beyond_confounds(scores, target, covariates, usual, 0) | {"model": "it"}
        assert "it cannot be tested" in said(beyond_confounds=beyond)
