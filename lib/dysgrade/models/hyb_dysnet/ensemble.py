"""Hyb-DysNet's classifier as described: SMOTE, scaling, the best 200 features, three voters."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import lightgbm
import numpy as np
import xgboost
from imblearn.over_sampling import SMOTE
from scipy.special import softmax
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

VOTER_WEIGHTS = {"xgboost": 2, "lightgbm": 2, "logistic": 1}
NEIGHBOURS = 5
KEPT_FEATURES = 200
LEARNING_RATE = 0.01


@dataclass(frozen=True)
class Selection:
    """The kept columns, with the training median, mean and deviation of each."""

    columns: np.ndarray
    median: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    def apply(self, x: np.ndarray) -> np.ndarray:
        kept = x[:, self.columns]
        return (np.where(np.isfinite(kept), kept, self.median) - self.mean) / self.scale


@dataclass(frozen=True)
class Ensemble:
    n_classes: int
    classes: np.ndarray  # those seen in training; the others get probability 0
    selection: Selection
    logistic: np.ndarray  # a row per seen class: its intercept, then its weights
    boosters: tuple[xgboost.Booster, lightgbm.Booster] | None  # None after seeing a single class

    def voter_probabilities(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """Each voter's probabilities, shaped (rows, n_classes)."""
        z = self.selection.apply(x)
        linear = softmax(self.logistic[:, 0] + z @ self.logistic[:, 1:].T, axis=1)
        seen = dict.fromkeys(VOTER_WEIGHTS, linear)
        if self.boosters and len(z):
            seen["xgboost"] = self.boosters[0].inplace_predict(z)
            seen["lightgbm"] = np.asarray(self.boosters[1].predict(z, num_threads=1))
        return {name: self._all_classes(values) for name, values in seen.items()}

    def _all_classes(self, seen: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(seen), self.n_classes))
        probabilities[:, self.classes] = np.c_[1 - seen, seen] if seen.ndim == 1 else seen
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def to_files(self) -> dict[str, bytes]:
        """File names and contents: JSON and the two libraries' own formats."""
        numbers = {
            "n_classes": self.n_classes,
            "classes": self.classes,
            "selection": asdict(self.selection),
            "logistic": self.logistic,
        }
        files = {"ensemble.json": json.dumps(numbers, default=np.ndarray.tolist).encode()}
        if self.boosters:
            files["xgboost.ubj"] = bytes(self.boosters[0].save_raw("ubj"))
            files["lightgbm.txt"] = self.boosters[1].model_to_string().encode()
        return files

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        numbers = json.loads(files["ensemble.json"])
        classes, boosters = np.array(numbers["classes"]), None
        if len(classes) > 1:
            boosters = (
                xgboost.Booster({"nthread": 1}, model_file=bytearray(files["xgboost.ubj"])),
                lightgbm.Booster(model_str=files["lightgbm.txt"].decode()),
            )
        selection = Selection(**{k: np.array(v) for k, v in numbers["selection"].items()})
        logistic = np.array(numbers["logistic"])
        return cls(numbers["n_classes"], classes, selection, logistic, boosters)


def fit_ensemble(x: np.ndarray, y: np.ndarray, n_classes: int, rounds: int, seed: int) -> Ensemble:
    """Fit on one thread. `y` holds class indices; an undefined value takes its column's median.

    SMOTE leaves the classes equal in size, so the description's balanced weights are all 1.
    """
    classes, targets = np.unique(y, return_inverse=True)
    with threadpool_limits(1):
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        filled = imputer.fit_transform(np.where(np.isfinite(x), x, np.nan).astype(np.float64))
        rows, targets = oversample(filled, targets, seed)
        selection = _select(rows, targets, np.nan_to_num(imputer.statistics_))
        z = selection.apply(rows)
        if len(classes) == 1:
            return Ensemble(n_classes, classes, selection, np.zeros((1, 1 + z.shape[1])), None)
        boosters = _fit_xgboost(z, targets, rounds, seed), _fit_lightgbm(z, targets, rounds, seed)
        return Ensemble(n_classes, classes, selection, _fit_logistic(z, targets), boosters)


def vote(voters: Mapping[str, np.ndarray]) -> np.ndarray:
    """The weighted mean of the probabilities of the voters given."""
    weights = [VOTER_WEIGHTS[name] for name in voters]
    return np.average(list(voters.values()), axis=0, weights=weights)


def oversample(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """SMOTE up to the largest class. A small class uses the neighbours it has, or is repeated."""
    classes, counts = np.unique(y, return_counts=True)
    largest, neighbours = counts.max(), np.minimum(counts - 1, NEIGHBOURS)
    rows, labels = [x], [y]
    for k in np.unique(neighbours[counts < largest]):
        raised = classes[(neighbours == k) & (counts < largest)]
        if k == 0:
            copies = np.repeat(np.flatnonzero(np.isin(y, raised)), largest - 1)
            rows.append(x[copies])
            labels.append(y[copies])
        else:
            targets = dict.fromkeys(raised, largest)
            smote = SMOTE(sampling_strategy=targets, k_neighbors=k, random_state=seed)
            more_x, more_y = smote.fit_resample(x, y)
            rows.append(more_x[len(x) :])
            labels.append(more_y[len(y) :])
    return np.concatenate(rows), np.concatenate(labels)


def _select(x: np.ndarray, y: np.ndarray, median: np.ndarray) -> Selection:
    scaler = StandardScaler().fit(x)
    with warnings.catch_warnings(), np.errstate(divide="ignore", invalid="ignore"):
        warnings.filterwarnings("ignore", "(?s)Features .* are constant")  # these rank last
        best = SelectKBest(k=min(KEPT_FEATURES, x.shape[1])).fit(scaler.transform(x), y)
    kept = best.get_support(indices=True)
    return Selection(kept, median[kept], scaler.mean_[kept], scaler.scale_[kept])


def _objective(y: np.ndarray, binary: str, multiclass: str) -> dict[str, Any]:
    """Two classes get the logistic objective: one tree a round, where softmax grows two."""
    count = int(y.max()) + 1
    return {"objective": binary} if count == 2 else {"objective": multiclass, "num_class": count}


def _fit_xgboost(z: np.ndarray, y: np.ndarray, rounds: int, seed: int) -> xgboost.Booster:
    settings = _objective(y, "binary:logistic", "multi:softprob") | {
        "learning_rate": LEARNING_RATE,
        "max_depth": 6,
        "subsample": 0.8,
        "colsample_bytree": 0.8,
        "tree_method": "hist",
        "seed": seed,
        "nthread": 1,
    }
    return xgboost.train(settings, xgboost.QuantileDMatrix(z, y, nthread=1), rounds)


def _fit_lightgbm(z: np.ndarray, y: np.ndarray, rounds: int, seed: int) -> lightgbm.Booster:
    settings = _objective(y, "binary", "multiclass") | {
        "learning_rate": LEARNING_RATE,
        "num_leaves": 31,
        "force_col_wise": True,
        "metric": "None",
        "seed": seed,
        "num_threads": 1,
        "verbosity": -1,
    }
    return lightgbm.train(settings, lightgbm.Dataset(z, y), rounds)


def _fit_logistic(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = LogisticRegression(C=0.1, max_iter=1000).fit(z, y)
    rows = np.column_stack([model.intercept_, model.coef_])
    return np.vstack([np.zeros_like(rows), rows]) if len(rows) == 1 else rows
