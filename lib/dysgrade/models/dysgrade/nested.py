"""Nested fitting of this project's own model, `dysgrade`, and of the baselines built like it.

Each candidate gives a linear index. Inner folds rescale it to the score, choose the candidate,
and supply the residuals behind the probabilities and the interval.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import Cohort, prediction_table
from dysgrade.models.dysgrade.candidates import Recipe
from dysgrade.models.dysgrade.grader import Grader, groups_of
from dysgrade.models.dysgrade.ordinal import conformal_half_width, fit_link, link_at_limits
from dysgrade.models.solvers.ridge import Ridge, candidate_weights
from dysgrade.models.solvers.scaling import Scaler

PERMUTATIONS_AT_ONCE = 100


@dataclass(frozen=True)
class Regression:
    cohort: Cohort
    features: pd.DataFrame  # columns "block:group.name", each block's together
    per_recording: bool  # a row per recording, or else per speaker
    recipe: Recipe
    limits: tuple[float, ...] = ()

    @cached_property
    def speaker_features(self) -> pd.DataFrame:
        return (
            self.features.groupby(self.cohort.speaker_of).mean()
            if self.per_recording
            else self.features
        )

    @cached_property
    def training(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, their speakers and their scores: recordings where listeners rated each one."""
        cohort = self.cohort
        if (
            self.per_recording
            and (cohort.recording_scores != cohort.scores[cohort.speaker_of]).any()
        ):
            return self.features.to_numpy(float), cohort.speaker_of, cohort.recording_scores
        return self.speaker_features.to_numpy(float), np.arange(len(cohort.scores)), cohort.scores

    @cached_property
    def blocks(self) -> dict[str, slice]:
        names = [column.partition(":")[0] for column in self.features.columns]
        return {n: slice(names.index(n), names.index(n) + names.count(n)) for n in set(names)}

    @cached_property
    def candidates(self) -> dict[str, tuple[Ridge, ...]]:
        """The recipe's, without the blocks that this study lacks."""
        usable: dict[str, tuple[Ridge, ...]] = {}
        for name, ridges in self.recipe.candidates.items():
            present = [{b: p for b, p in ridge.items() if b in self.blocks} for ridge in ridges]
            if (kept := tuple(filter(None, present))) and kept not in usable.values():
                usable[name] = kept
        return usable


@dataclass(frozen=True)
class _Fit:
    """Every candidate, fitted without some parts, and its index for what was left out."""

    scaler: Scaler
    weights: np.ndarray | None  # (candidates, columns, targets); not kept for inner fits
    rows: np.ndarray  # (candidates, left-out rows, targets)
    speakers: np.ndarray


def fit_outer_folds(
    regression: Regression, partition: Partition
) -> tuple[pd.DataFrame, dict[int, Grader]]:
    """The prediction table, and each outer fold's model."""
    cohort, fit = regression.cohort, _fitter(regression, partition, regression.training[2][:, None])
    counts = (
        np.bincount(cohort.speaker_of) if regression.per_recording else np.ones(len(cohort.truth))
    )
    graders = {outer: _grader(regression, partition, fit, (outer,)) for outer in partition.tested}
    levels = [("speaker", regression.speaker_features, partition.part, counts)]
    if regression.per_recording:
        ones = np.ones(len(cohort.speaker_of))
        levels.append(("utterance", regression.features, partition.part[cohort.speaker_of], ones))
    tables = []
    for level, features, part, recordings in levels:
        for outer, grader in graders.items():
            rows = np.flatnonzero(part == outer)
            grades = grader.predict(features.iloc[rows], recordings[rows])
            scores = {"score": grades.score}
            if level == "speaker":  # the interval is for a speaker's score, not a recording's
                scores |= {"score_low": grades.low, "score_high": grades.high}
            tables.append(
                prediction_table(
                    cohort, partition, level, rows, grades.probabilities, grades.decision, **scores
                )
            )
    return pd.concat(tables, ignore_index=True), graders


def fit_all(regression: Regression, partition: Partition) -> Grader:
    """The model of all speakers, with the partition's parts as its inner folds."""
    fit = _fitter(regression, partition, regression.training[2][:, None])
    return _grader(regression, partition, fit, ())


def permuted_scores(regression: Regression, partition: Partition, orders: np.ndarray) -> np.ndarray:
    """(orders, speakers): held-out scores of the whole procedure under each order of the labels.

    Ridge is linear in its targets, so one fit per speaker's indicator serves every order. A
    recording keeps its own distance from its speaker's score.
    """
    _, speaker_of, target = regression.training
    scores = regression.cohort.scores
    basis = np.column_stack([np.eye(len(scores))[speaker_of], target - scores[speaker_of]])
    fit = _fitter(regression, partition, basis)
    found = np.full(orders.shape, np.nan)
    for outer in partition.tested:
        train = partition.part != outer
        rows, speakers = _out_of_fold(regression, partition, fit, (outer,))
        for start in range(0, len(orders), PERMUTATIONS_AT_ONCE):
            batch = slice(start, start + PERMUTATIONS_AT_ONCE)
            mix = np.vstack([scores[orders[batch]].T, np.ones(len(orders[batch]))])
            best, slope, intercept = _choose(
                rows @ mix, basis[train[speaker_of]] @ mix, speakers @ mix, mix[:-1][train]
            )
            index = (fit((outer,)).speakers @ mix)[best, :, np.arange(len(best))]
            found[batch, ~train] = intercept[:, None] + slope[:, None] * index
    return found


Fitter = Callable[[tuple[int, ...]], _Fit]


def _fitter(regression: Regression, partition: Partition, targets: np.ndarray) -> Fitter:
    x, speaker_of, _ = regression.training
    speaker_x, clip = regression.speaker_features.to_numpy(float), regression.recipe.clip or np.inf

    @cache
    def fit(left_out: tuple[int, ...]) -> _Fit:
        out = np.isin(partition.part, left_out)
        scaler = Scaler.fit(train := x[~out[speaker_of]])
        z, y = scaler(train).clip(-clip, clip), targets[~out[speaker_of]]
        # Penalties shrink with the data, so inner and outer fits give indices of one scale.
        share = 1 - len(left_out) / len(partition.parts)
        candidates = list(regression.candidates.values())
        weights = candidate_weights(z, y - y.mean(axis=0), regression.blocks, candidates, share)
        rows, speakers = (
            scaler(values).clip(-clip, clip) @ weights
            for values in (x[out[speaker_of]], speaker_x[out])
        )
        return _Fit(scaler, weights if len(left_out) < 2 else None, rows, speakers)

    return fit


def _out_of_fold(
    regression: Regression, partition: Partition, fit: Fitter, held_out: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The inner folds' indices for the training rows, and for the training speakers."""
    found = []
    for part, level in (
        (partition.part[regression.training[1]], "rows"),
        (partition.part, "speakers"),
    ):
        pieces, places = [], []
        for inner in sorted(set(partition.parts) - set(held_out)):
            left_out = tuple(sorted((inner, *held_out)))
            pieces.append(getattr(fit(left_out), level)[:, part[np.isin(part, left_out)] == inner])
            places.append(np.flatnonzero(part == inner))
        found.append(np.concatenate(pieces, axis=1)[:, np.concatenate(places).argsort()])
    return found[0], found[1]


def _choose(
    rows: np.ndarray, row_scores: np.ndarray, speakers: np.ndarray, speaker_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each label set (the last axis): the best candidate, its slope and its intercept.

    The line is fitted on speakers, since averaging shrunken scores leaves them too close
    together. The choice uses the rows, which are more where recordings have their own ratings.
    """
    centred = speakers - speakers.mean(axis=1, keepdims=True)
    covariance = (centred * (speaker_scores - speaker_scores.mean(axis=0))).sum(axis=1)
    slope = (covariance / (np.square(centred).sum(axis=1) + 1e-12)).clip(0)
    intercept = speaker_scores.mean(axis=0) - slope * speakers.mean(axis=1)
    error = np.square(intercept[:, None] + slope[:, None] * rows - row_scores).mean(axis=1)
    best, sets = error.argmin(axis=0), np.arange(error.shape[1])
    return best, slope[best, sets], intercept[best, sets]


def _grader(
    regression: Regression, partition: Partition, fit: Fitter, held_out: tuple[int, ...]
) -> Grader:
    cohort, (_, speaker_of, target) = regression.cohort, regression.training
    train = ~np.isin(partition.part, held_out)
    rows, speakers = _out_of_fold(regression, partition, fit, held_out)
    scores = cohort.scores[train]
    (best,), (gain,), (intercept,) = _choose(
        rows, target[train[speaker_of], None], speakers, scores[:, None]
    )
    predicted = intercept + gain * speakers[best, :, 0]
    if regression.limits:
        slope, cuts = link_at_limits(scores - predicted, regression.limits)
    else:
        slope, cuts = fit_link(predicted, cohort.truth[train], len(cohort.classes), scores.std())

    final = fit(held_out)
    assert final.weights is not None
    weights = gain * final.weights[best, :, 0]
    used = np.flatnonzero(weights)
    grader = Grader(
        candidate=list(regression.candidates)[best],
        columns=regression.features.columns[used].tolist(),
        mean=final.scaler.mean[used].tolist(),
        scale=final.scaler.scale[used].tolist(),
        weights=weights[used].tolist(),
        intercept=float(intercept),
        clip=regression.recipe.clip,
        slope=float(slope),
        cuts=cuts.tolist(),
        half_width=conformal_half_width(scores - predicted),
        usual_recordings=1.0,
        recording_spread=0.0,
        group_spreads={},
    )
    return _with_spreads(grader, regression, train)


def _with_spreads(grader: Grader, regression: Regression, train: np.ndarray) -> Grader:
    """How much a score moves with few recordings or a missing task, among training speakers."""
    parts = pd.DataFrame(grader.contributions(regression.speaker_features[train]).T)
    groups = parts.groupby(np.array(groups_of(grader.columns))).sum().std(axis=1, ddof=0)
    grader = replace(grader, group_spreads=groups.to_dict())
    if not regression.per_recording:
        return grader
    rows = train[regression.cohort.speaker_of]
    scores = pd.Series(grader.score(regression.features[rows])).groupby(
        regression.cohort.speaker_of[rows]
    )
    return replace(
        grader,
        usual_recordings=float(scores.size().median()),
        recording_spread=float(np.nan_to_num(np.sqrt(scores.var().mean()))),
    )
