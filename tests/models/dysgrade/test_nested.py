from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from dysgrade.evaluation.folds import make_partitions, permutations
from dysgrade.features.copies import Copies
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import OWN
from dysgrade.models.dysgrade.grader import class_probabilities
from dysgrade.models.dysgrade.ordinal import fit_link
from dysgrade.models.solvers.ridge import candidate_weights
from dysgrade.studies.settings import Folds
from simulated import noisy_features, simulated_cohort


def prompted_regression(sizes=(8, 8, 8), seed=0, limits=(0.5, 1.5), noise=1.0):
    rng = np.random.default_rng(seed)
    people = simulated_cohort(sizes, 6, rng)
    blocks = {"core": (2, 1), "measures": (4, 3), "hidden": (60, 5)}
    features = pd.concat(
        [
            pd.DataFrame(
                noisy_features(people.recording_scores, width, rng, noise * more)
            ).add_prefix(f"{name}:{name}.")
            for name, (width, more) in blocks.items()
        ],
        axis=1,
    )
    regression = nested.Regression(people, features, True, OWN["prompts"], limits)
    return regression, make_partitions(people.truth, Folds(), seed)[0]


def with_copies(regression, seed=1):
    """Every other recording again, with noise that lowers its scores and shows in its states."""
    rng, people, clean = np.random.default_rng(seed), regression.cohort, regression.features[::2]
    degraded = clean + rng.uniform(0, 2, (len(clean), 1)) * noise_effect(regression)
    speakers = people.speakers[people.speaker_of[::2]]
    return replace(regression, copies=Copies(speakers, speakers, clean, degraded))


def noise_effect(regression):
    features = regression.features
    like_a_lower_score = -features.corrwith(pd.Series(regression.cohort.recording_scores))
    in_states = np.random.default_rng(9).normal(0, 8, features.shape[1])
    return np.where(features.columns.str.startswith("hidden"), in_states, like_a_lower_score)


def test_copies_cancel_a_held_out_speakers_shift_and_cost_little():
    plain, partition = prompted_regression((15, 15, 15))
    found = []
    for regression in (plain, with_copies(plain)):
        table, graders = nested.fit_outer_folds(regression, partition)
        rows = plain.speaker_features[partition.part == 0]
        shift = graders[0].score(rows + noise_effect(plain)) - graders[0].score(rows)
        error = table.query("level == 'speaker'").eval("(score - true_score) ** 2").mean()
        found.append((abs(shift.mean()), error))
    (before, error), (after, new_error) = found
    assert before > 0.2 and after < 0.15 * before and new_error < 1.2 * error


def test_no_recipe_has_more_than_eight_candidates():
    assert all(1 < len(r.candidates) * (1 + r.also_uncorrected) <= 8 for r in OWN.values())


@pytest.mark.parametrize("rows", [12, 80], ids=["dual", "primal"])
def test_block_penalties_equal_scikit_learns_ridge_on_rescaled_columns(rows):
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=(rows, 25)), rng.normal(size=(rows, 2))
    blocks = {"a": slice(0, 5), "b": slice(5, 25)}
    (ours,) = candidate_weights(z, y, blocks, [({"a": 0.1, "b": 2.0},)], share=0.5)
    root = np.sqrt(np.repeat([0.1 * 5 * 0.5, 2.0 * 20 * 0.5], [5, 20]))
    expected = Ridge(1, fit_intercept=False).fit(z / root, y).coef_ / root
    np.testing.assert_allclose(ours.T, expected, atol=1e-10)


@pytest.mark.parametrize("limits", [(0.5, 1.5), ()])
def test_a_held_out_fold_changes_nothing_in_its_model(limits):
    regression, partition = prompted_regression(limits=limits)
    regression = with_copies(regression)
    people, held_out = regression.cohort, partition.part == 0
    rows = held_out[people.speaker_of]
    spoiled = replace(
        regression,
        features=regression.features.mask(
            np.tile(rows[:, None], regression.features.shape[1]), 99.0
        ),
        cohort=replace(
            people,
            truth=np.where(held_out, 0, people.truth),
            scores=np.where(held_out, -50, people.scores),
            recording_scores=np.where(rows, -40, people.recording_scores),
        ),
    )
    spoiled = replace(spoiled, copies=(copies := deepcopy(regression.copies)))
    copies.degraded.loc[np.isin(copies.speakers, people.speakers[held_out])] = -99.0
    before, after = (nested.fit_outer_folds(p, partition)[1] for p in (regression, spoiled))
    assert after[0] == before[0]
    assert after[1] != before[1]


def test_the_shortcut_for_permutations_equals_refitting():
    regression, partition = prompted_regression()
    regression = with_copies(regression)
    people, orders = regression.cohort, permutations(partition, 2, 0)
    own_part = people.recording_scores - people.scores[people.speaker_of]
    for order, scores in zip(
        orders, nested.permuted_scores(regression, partition, orders), strict=True
    ):
        other = people.relabelled(order)
        other = replace(other, recording_scores=other.recording_scores + own_part)
        table = nested.fit_outer_folds(replace(regression, cohort=other), partition)[0]
        expected = table[table.level == "speaker"].sort_values("speaker").score
        np.testing.assert_allclose(scores, expected, atol=1e-8)


def test_intervals_cover_about_nine_in_ten_and_classes_follow_the_limits():
    tables = [
        nested.fit_outer_folds(*prompted_regression((15, 15, 15), seed))[0] for seed in range(6)
    ]
    rows = pd.concat(tables).query("level == 'speaker'")
    assert 0.85 < rows.true_score.between(rows.score_low, rows.score_high).mean() < 0.98
    np.testing.assert_array_equal(rows.decision, np.digitize(rows.score, (0.5, 1.5)))
    np.testing.assert_allclose(rows[["p0", "p1", "p2"]].sum(axis=1), 1)


def test_it_is_sound_with_fifteen_speakers_and_gains_from_five_hundred():
    def error(sizes, seed):
        table = nested.fit_outer_folds(*prompted_regression(sizes, seed, noise=2))[0]
        return table.query("level == 'speaker'").eval("(score - true_score) ** 2").mean()

    few, many = (np.mean([error(s, seed) for seed in range(2)]) for s in ((5,) * 3, (167,) * 3))
    assert many < few < 0.5 * np.var([0, 1, 2])


def test_few_recordings_and_missing_measures_widen_the_interval():
    regression, partition = prompted_regression()
    grader, speaker = nested.fit_all(regression, partition), regression.speaker_features[:1]

    def width(features, recordings):
        grades = grader.predict(features, np.array([recordings]))
        return (grades.high - grades.low)[0]

    assert width(speaker, 1) > width(speaker, 3) > width(speaker, 6) == width(speaker, 60)
    assert width(speaker.drop(columns=speaker.filter(like="core").columns), 6) > width(speaker, 6)


def test_the_ordinal_link_recovers_known_odds():
    rng, cuts = np.random.default_rng(0), np.array([-2.0, 0.5, 2.0])
    score = rng.normal(size=5000)
    truth = (rng.random(5000)[:, None] > class_probabilities(score, 1.5, cuts).cumsum(1)).sum(1)
    slope, fitted = fit_link(score, truth, 4, 1.0)
    np.testing.assert_allclose([slope, *fitted], [1.5, *cuts], atol=0.15)
