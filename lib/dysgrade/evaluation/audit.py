"""The audit's statistics: permutation tests, Holm's correction, and what a model adds."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition, permutations
from dysgrade.evaluation.intervals import TAILS, paired_difference, resample_weights
from dysgrade.evaluation.predictions import Cohort

ALPHA = 0.05
TIE = 1e-9
# One speaker is held out and one is in the inner fold, so a third must be left to learn from.
FEWEST_DIFFERING = 3
FEWEST_MEASURED = 10  # or half of a small corpus
FEWEST_PAIRED = 6  # five speakers all favour one side by chance once in 16 times
SPEAKERS_PER_COVARIATE = 3
CONSTANT = "absent, or the same for nearly everyone"
SPARSE = "measured for only a few speakers"
TOO_FEW_SPEAKERS = "too few speakers for any result to be significant"
TOO_FEW_PERMUTATIONS = "too few permutations for any result to be significant"

# Given orders of the labels (orders, speakers), a whole procedure's held-out scores for each.
Procedure = Callable[[np.ndarray], np.ndarray]


def permutation_test(
    procedure: Procedure, cohort: Cohort, partition: Partition, count: int, seed: int
) -> dict[str, Any]:
    """Pearson's r of held-out scores with the truth, against its own null on the same folds.

    `least_p` is what the best order of the labels gets, given the orders that tie with it.
    `class_p` is what a perfect predictor of the class alone gets: the share of orders that keep
    the classes or mirror them.
    """
    target, tested = cohort.scores, partition.tested_speakers
    orders = np.vstack([np.arange(len(target)), permutations(partition, count, seed)])
    kept = np.abs(_correlations(cohort.truth[orders], cohort.truth[None])) >= 1 - TIE
    r = _correlations(procedure(orders)[:, tested], target[orders][:, tested])
    return {
        "statistic": float(r[0]),
        "null_mean": float(r[1:].mean()),
        "p": float(np.mean(r >= r[0] - TIE)),
        "least_p": float(np.mean(r >= r.max() - TIE)),
        "class_p": float(kept.mean()),
        "permutations": count,
    }


def weakness(values: pd.DataFrame, people: np.ndarray | None = None) -> str:
    """Why a predictor says too little to be tested; or ''. `people` says whose each row is."""
    values = values.set_axis(pd.Index(range(len(values)) if people is None else people))
    known = [own for _, column in values.items() if len(own := column.dropna())]
    if all(_differing(own) < FEWEST_DIFFERING for own in known):
        return CONSTANT
    measured = values.dropna(how="all").index.nunique()
    return SPARSE if measured < min(FEWEST_MEASURED, values.index.nunique() / 2) else ""


def _differing(values: pd.Series) -> int:
    """How many of the people who index these values have another than most people's."""
    usual = values.index.to_series().groupby(values.to_numpy()).nunique().idxmax()
    return values.index[values != usual].nunique()


def judge_alone(test: dict[str, Any], weak: str = "") -> dict[str, Any]:
    """The test with `untestable`: why its result means nothing, or ''."""
    return test | {"untestable": weak or ("" if test["p"] <= ALPHA else _out_of_reach(test, 1))}


def judge_confounds(
    tests: Mapping[str, dict[str, Any]], weak: Mapping[str, str]
) -> dict[str, dict[str, Any]]:
    """Each test with `p_holm`, `flagged` and `untestable`. `weak` holds each one's `weakness`.

    A test that cannot raise an alarm is left out of the correction, where it would hide others.
    """
    family = with_holm({n: t for n, t in tests.items() if not weak[n] and t["least_p"] <= ALPHA})
    rivals = max(1, sum(not test["flagged"] for test in family.values()))
    judged = {}
    for name, test in tests.items():
        test = family.get(name, test | {"p_holm": None, "flagged": False})
        reason = "" if test["flagged"] else weak[name] or _out_of_reach(test, rivals)
        judged[name] = test | {"untestable": reason}
    return judged


def paired_test(a: pd.DataFrame, b: pd.DataFrame, metric: str, seed: int) -> dict[str, Any]:
    """`paired_difference` with `untestable`: why it cannot tell two models apart, or ''."""
    found = paired_difference(a, b, metric, seed)
    if len(set(a["speaker"]) & set(b["speaker"])) < FEWEST_PAIRED:
        return found | {"low": None, "high": None, "untestable": TOO_FEW_SPEAKERS}
    return found | {"untestable": "the metric is undefined" * (found["low"] is None)}


def _out_of_reach(test: Mapping[str, Any], rivals: int) -> str:
    """Why the best possible result would miss the level that Holm's correction leaves; or ''."""
    if rivals / (test["permutations"] + 1) > ALPHA:
        return TOO_FEW_PERMUTATIONS
    return TOO_FEW_SPEAKERS if rivals * max(test["least_p"], test["class_p"]) > ALPHA else ""


def with_holm(tests: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Add `p_holm` and `flagged`, which together err in at most 5 % of clean corpora."""
    adjusted, highest = {}, 0.0
    for index, name in enumerate(sorted(tests, key=lambda name: tests[name]["p"])):
        highest = min(1.0, max(highest, (len(tests) - index) * tests[name]["p"]))
        adjusted[name] = tests[name] | {"p_holm": highest, "flagged": highest <= ALPHA}
    return {name: adjusted[name] for name in tests}


def beyond_confounds(
    scores: pd.DataFrame,
    target: pd.Series,
    flagged: pd.DataFrame,
    usual: pd.DataFrame,
    seed: int,
    people: pd.Series | None = None,
) -> dict[str, Any]:
    """The partial correlation given the `flagged` covariates, and the `usual` if there is room.

    All are indexed by speaker, and `scores` has a column for each repeat. The columns of one
    covariate share its name. Where rows are visits, `people` gives the person of each.
    """
    person_of = pd.factorize(scores.index if people is None else people[scores.index])[0]
    room = (person_of.max() + 1) // SPEAKERS_PER_COVARIATE - 1
    covariates = pd.concat([flagged, usual], axis=1)
    if len(flagged.columns) and len(covariates.columns) > room:
        covariates = flagged
    covariates = covariates.loc[scores.index].dropna(axis=1, how="all")
    x, y = covariates.to_numpy(float), target[scores.index].to_numpy()
    x = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    named = {"adjusted_for": list(dict.fromkeys(covariates))}
    if len(covariates.columns) > room:
        return named | {"untestable": "too few speakers"}
    x = np.column_stack([np.ones(len(y)), x])
    if np.allclose(x @ np.linalg.lstsq(x, y)[0], y):
        return named | {"untestable": "nothing of the label is left"}
    found = partial_correlation(scores.to_numpy(), y, x[:, 1:], seed, person_of)
    return named | found | {"untestable": ""}


def partial_correlation(
    scores: np.ndarray,
    target: np.ndarray,
    covariates: np.ndarray,
    seed: int,
    person_of: np.ndarray | None = None,
) -> dict[str, float]:
    """r of scores (speakers, repeats) with the target once the covariates are regressed out."""
    x, y = np.column_stack([np.ones(len(target)), covariates]), np.column_stack([target, scores])

    def weighted(weights: np.ndarray) -> float:
        root = np.sqrt(weights)[:, None]
        residuals = (y * root - x * root @ np.linalg.lstsq(x * root, y * root)[0]).T
        return float(_cosines(residuals[1:], residuals[:1]).mean())

    person_of = np.arange(len(target)) if person_of is None else person_of
    resamples = resample_weights(int(person_of.max()) + 1, seed)[:, person_of]
    low, high = np.quantile([weighted(weights) for weights in resamples], TAILS)
    return {"partial_pearson": weighted(np.ones(len(target))), "low": low, "high": high}


def shared_audio(digests: pd.Series, speakers: pd.Series) -> list[tuple[str, str, int]]:
    """Pairs of speakers who have identical recordings, and how many."""
    pairs: dict[tuple[str, str], int] = {}
    repeated = digests.duplicated(keep=False)
    for _, owners in speakers[repeated].groupby(digests[repeated]):
        for pair in combinations(sorted(set(owners)), 2):
            pairs[pair] = pairs.get(pair, 0) + 1
    return [(a, b, count) for (a, b), count in sorted(pairs.items())]


def _correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _cosines(a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True))


def _cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row; 0 where a row is constant."""
    size = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.divide((a * b).sum(axis=1), size, out=np.zeros(len(size)), where=size > 1e-10)
