import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid

from benchmarks.plain_evaluation import plain_fold
from dysgrade.evaluation.folds import make_partitions
from dysgrade.models.aaf_lite import gaussian_rule, weighted_sum
from dysgrade.models.solvers.logistic import logistic_probabilities
from dysgrade.studies.settings import Folds
from simulated import noisy_features, simulated_cohort


@pytest.mark.parametrize("present", [(0, 1), (0, 2, 3), (0, 1, 2, 3)])
def test_logistic_regression_equals_scikit_learns(present):
    rng = np.random.default_rng(len(present))
    y = rng.choice(present, 90, p=np.arange(1, len(present) + 1) / sum(range(len(present) + 1)))
    x = noisy_features(y, 5, rng)
    for strength, ours in zip(
        (0.003, 30), logistic_probabilities(x, y, x, 4, (0.003, 30)), strict=True
    ):
        model = LogisticRegression(C=strength, class_weight="balanced", tol=1e-12, max_iter=9999)
        np.testing.assert_allclose(ours[:, present], model.fit(x, y).predict_proba(x), atol=1e-5)
        np.testing.assert_allclose(ours.sum(axis=1), 1)


def test_the_gaussian_rule_is_the_nearest_class_mean_in_one_dimension():
    rng = np.random.default_rng(0)
    y = np.array([0, 0, 0, 1, 1, 3, 3, 3])
    x, test = noisy_features(y, 1, rng), rng.normal(0, 2, (50, 1))
    (p,) = gaussian_rule.gaussian_rule(x, y[None], test, 4)
    np.testing.assert_array_equal(p.argmax(1), NearestCentroid().fit(x, y).predict(test))
    assert not p[:, 2].any()


def test_the_gaussian_rule_on_a_worked_case():
    # Means 1 and 5, pooled variance 4 / 2: at 2 the scores are -0.25 and -2.25.
    x, y = np.array([[0.0], [2], [4], [6]]), np.array([[0, 0, 1, 1]])
    p = gaussian_rule.gaussian_rule(x, y, np.array([[2.0]]), 2)
    assert p[0, 0, 0] == pytest.approx(1 / (1 + np.exp(-2)))


@pytest.mark.parametrize("scheme", ["leave-one-out", "k-fold"])
def test_session_nested_equals_a_plain_loop(scheme):
    rng, y = np.random.default_rng(1), simulated_cohort((4, 3, 3, 5)).truth
    candidates = [noisy_features(y, width, rng, 0.6) for width in (1, 1, 2, 1)]
    partition = make_partitions(y, Folds(scheme=scheme), 0)[0]
    labels, part = np.array([y, rng.permutation(y)]), partition.part
    probabilities, chosen = gaussian_rule.choose_and_predict(candidates, labels, partition, 4)

    def predict(x, labels, train, test):
        return gaussian_rule.gaussian_rule(x[train], labels[None, train], x[test], 4)[0]

    for index, labelled in enumerate(labels):
        for outer in partition.tested:
            merits = []
            for x in candidates:
                errors = np.concatenate([
                    predict(x, labelled, (part != outer) & (part != inner), part == inner).argmax(1)
                    - labelled[part == inner]
                    for inner in set(part) - {outer}
                ])  # fmt: skip
                merits.append(((errors != 0).sum(), np.abs(errors).sum()))
            best = merits.index(min(merits))
            expected = predict(candidates[best], labelled, part != outer, part == outer)
            assert chosen[index, outer] == best
            np.testing.assert_allclose(probabilities[index, part == outer], expected)
    assert len(set(chosen.ravel())) > 1


def fast_fold(branches, people, labels, partition, outer):
    test, y = partition.part[people.speaker_of] == outer, labels[people.speaker_of]
    only = type(partition)(partition.part, (outer,))
    settings, chosen = [], {}
    for name, (variants, pca) in branches.items():
        options = np.concatenate(
            [
                weighted_sum.variant_probabilities(
                    x, people.speaker_of, labels[None], only, 3, pca
                )[0, 0]
                for x in variants
            ]
        )
        settings.append(weighted_sum.best_of(options[:, ~test], y[~test])[0])
        chosen[name] = options[settings[-1]]
    return settings, weighted_sum.fuse(chosen, y, test)


@pytest.fixture
def branches_and_people():
    rng, people = np.random.default_rng(2), simulated_cohort((3, 2, 3), recordings=12)
    y = people.truth[people.speaker_of]
    branches = {
        "narrow": ([noisy_features(y, 4, rng, 2.5), noisy_features(y, 4, rng, 2.5)], False),
        "wide": ([noisy_features(y, 150, rng, 9)], True),
        "tall": ([noisy_features(y, 40, rng, 6)], True),
    }
    return branches, people, make_partitions(people.truth, Folds(), 0)[0]


@pytest.mark.parametrize("outer", [0, 3])
def test_the_fusion_picks_and_predicts_what_scikit_learn_does(branches_and_people, outer):
    branches, people, partition = branches_and_people
    expected = plain_fold(branches, people.truth[people.speaker_of], people.speaker_of, outer, 3)
    settings, fused = fast_fold(branches, people, people.truth, partition, outer)
    assert settings == expected[0]
    np.testing.assert_allclose(list(fused.weights.values()), expected[1])
    np.testing.assert_allclose(fused.probabilities, expected[2], atol=1e-5)
    np.testing.assert_array_equal(fused.decision, expected[3])


def test_a_held_out_speakers_features_and_label_change_no_choice(branches_and_people):
    branches, people, partition = branches_and_people
    settings, before = fast_fold(branches, people, people.truth, partition, 0)
    for variants, _ in branches.values():
        for x in variants:
            x[:6] = 1000  # half of speaker 0's recordings, so the other half shows the fit
    changed, after = fast_fold(branches, people, np.append(2, people.truth[1:]), partition, 0)
    assert (changed, after.weights, after.inner_merit) == (
        settings,
        before.weights,
        before.inner_merit,
    )
    np.testing.assert_array_equal(after.probabilities[6:], before.probabilities[6:])
