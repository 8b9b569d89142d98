import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from dysgrade.models.hyb_dysnet.ensemble import Ensemble, fit_ensemble, oversample, vote


def blobs(counts, width=12, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    x = rng.standard_normal((len(y), width))
    x[np.arange(len(y)), y] += 6
    return x * np.geomspace(1, 100, width), y


@pytest.mark.parametrize("counts", [(8, 20, 40), (25, 40)])
def test_it_equals_the_description_built_from_library_estimators(counts):
    (x, y), (new, _) = blobs(counts, 230), blobs(counts, 230, seed=1)
    trees = {"n_estimators": 15, "learning_rate": 0.01, "random_state": 42, "n_jobs": 1}
    voters = [
        ("x", XGBClassifier(max_depth=6, subsample=0.8, colsample_bytree=0.8, **trees)),
        ("g", LGBMClassifier(num_leaves=31, class_weight="balanced", verbosity=-1, **trees)),
        ("l", LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)),
    ]
    described = make_pipeline(
        SMOTE(random_state=42),
        StandardScaler(),
        SelectKBest(k=200),
        VotingClassifier(voters, voting="soft", weights=[2, 2, 1]),
    ).fit(x, y)
    ours = vote(fit_ensemble(x, y, len(counts), 15, 42).voter_probabilities(new))
    np.testing.assert_allclose(ours, described.predict_proba(new), atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("counts", [(1, 2, 0, 5, 30), (0, 12, 0, 30, 0), (0, 9, 0), (1, 1)])
def test_tiny_and_absent_classes_and_undefined_values_survive_saving(counts):
    x, y = blobs(counts)
    x[::3, 7], x[:, 8], x[:, 9], x[0, 10] = np.nan, np.nan, 1.0, np.inf
    fitted = fit_ensemble(x, y, len(counts), 20, 1)
    loaded = Ensemble.from_files(fitted.to_files())
    voters = fitted.voter_probabilities(x)
    for name, probabilities in voters.items():
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert not probabilities[:, np.array(counts) == 0].any()
        np.testing.assert_array_equal(loaded.voter_probabilities(x)[name], probabilities)
    assert (vote(voters).argmax(axis=1) == y).mean() > 0.9


def test_oversampling_fills_each_class_from_its_own_rows():
    x, y = blobs((1, 1, 2, 4, 9, 20))
    rows, labels = oversample(x, y, 0)
    assert np.bincount(labels).tolist() == [20] * 6
    np.testing.assert_array_equal(rows[: len(x)], x)
    for label in range(6):
        own, made = x[y == label], rows[labels == label]
        assert (made >= own.min(axis=0)).all() and (made <= own.max(axis=0)).all()


def test_the_seed_decides_the_files():
    x, y = blobs((6, 20, 30))
    first, again, other = (fit_ensemble(x, y, 3, 5, seed).to_files() for seed in (1, 1, 2))
    assert first == again != other
    assert set(first) == {"ensemble.json", "xgboost.ubj", "lightgbm.txt"}


def test_the_vote_weighs_the_voters_given():
    voters = dict(zip(("xgboost", "lightgbm", "logistic"), np.eye(3)[:, None], strict=True))
    np.testing.assert_allclose(vote(voters), [[0.4, 0.4, 0.2]])
    del voters["xgboost"]
    np.testing.assert_allclose(vote(voters), [[0, 2 / 3, 1 / 3]])
