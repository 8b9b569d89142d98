"""Nested fitting of this project's own model, `dysgrade`, and of the baselines built like it.

Each candidate gives a linear index. Inner folds rescale it to the score, choose the candidate,
and supply the residuals behind the probabilities and the interval.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import Cohort, prediction_table
from dysgrade.features.copies import Copies
from dysgrade.models.dysgrade.candidates import Recipe
from dysgrade.models.dysgrade.grader import Grader, groups_of
from dysgrade.models.dysgrade.ordinal import conformal_half_width, fit_link, link_at_limits
from dysgrade.models.solvers.correction import correction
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
    copies: Copies | None = None  # to train on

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
        """Where each block lies, and each "block:group"."""
        found: dict[str, slice] = {}
        for mark in ".:":
            names = [column.partition(mark)[0] for column in self.features.columns]
            starts = {name: index for index, name in reversed(list(enumerate(names)))}
            found |= {name: slice(starts[name], index + 1) for index, name in enumerate(names)}
        return found

    def first_block(self, names: Sequence[str]) -> str:
        """The first of these that the features have, or ""."""
        return next((name for name in names if name in self.blocks), "")

    @cached_property
    def correcting(self) -> slice | None:
        """The columns that correct the candidates for poor conditions, if any do."""
        return self.blocks.get(self.first_block(self.recipe.states)) if self.copies else None

    @property
    def choices(self) -> list[str]:
        """The names of what the inner folds choose among."""
        if not self.correcting:
            return list(self.candidates)
        corrected = [f"{name}, corrected" for name in self.candidates]
        return [*self.candidates] * self.recipe.also_uncorrected + corrected

    @cached_property
    def candidates(self) -> dict[str, tuple[Ridge, ...]]:
        """The recipe's, without the blocks that this study lacks."""
        usable: dict[str, tuple[Ridge, ...]] = {}
        for name, ridges in self.recipe.candidates.items():
            if name in self.recipe.needs and self.recipe.needs[name] not in self.blocks:
                continue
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
    shifts: np.ndarray  # of each left-out speaker's index, on average over their degraded copies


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
        inner = _out_of_fold(regression, partition, fit, (outer,))
        for start in range(0, len(orders), PERMUTATIONS_AT_ONCE):
            batch = slice(start, start + PERMUTATIONS_AT_ONCE)
            mix = np.vstack([scores[orders[batch]].T, np.ones(len(orders[batch]))])
            best, slope, intercept = _choose(
                [each @ mix for each in inner], basis[train[speaker_of]] @ mix, mix[:-1][train]
            )
            index = (fit((outer,)).speakers @ mix)[best, :, np.arange(len(best))]
            found[batch, ~train] = intercept[:, None] + slope[:, None] * index
    return found


Fitter = Callable[[tuple[int, ...]], _Fit]


def _fitter(regression: Regression, partition: Partition, targets: np.ndarray) -> Fitter:
    x, speaker_of, _ = regression.training
    speaker_x, clip = regression.speaker_features.to_numpy(float), regression.recipe.clip or np.inf
    copies = regression.copies if regression.correcting else None
    if copies:
        copy_of = pd.Index(regression.cohort.speakers).get_indexer(pd.Index(copies.speakers))
        pairs = [
            rows.reindex(columns=regression.features.columns).to_numpy(float)
            for rows in (copies.clean, copies.degraded)
        ]
        averaging = np.eye(len(speaker_x))[:, copy_of] / np.bincount(copy_of)[copy_of]

    @cache
    def fit(left_out: tuple[int, ...]) -> _Fit:
        out = np.isin(partition.part, left_out)
        scaler = Scaler.fit(train := x[~out[speaker_of]])
        z, y = scaler(train).clip(-clip, clip), targets[~out[speaker_of]]
        # Penalties shrink with the data, so inner and outer fits give indices of one scale.
        share = 1 - len(left_out) / len(partition.parts)
        candidates = list(regression.candidates.values())
        weights = candidate_weights(z, y - y.mean(axis=0), regression.blocks, candidates, share)
        moves = np.zeros((out.sum(), x.shape[1]))
        if copies and regression.correcting:
            clean, degraded = (scaler(values).clip(-clip, clip) for values in pairs)
            own = ~out[copy_of]
            corrected = weights + correction(
                clean[own], degraded[own], weights, regression.correcting
            )
            weights = np.concatenate([*[weights] * regression.recipe.also_uncorrected, corrected])
            moves = averaging[out] @ (degraded - clean)
        rows, speakers = (
            scaler(values).clip(-clip, clip) @ weights
            for values in (x[out[speaker_of]], speaker_x[out])
        )
        return _Fit(scaler, weights if len(left_out) < 2 else None, rows, speakers, moves @ weights)

    return fit


def _out_of_fold(
    regression: Regression, partition: Partition, fit: Fitter, held_out: tuple[int, ...]
) -> list[np.ndarray]:
    """The inner folds' indices for the training rows and speakers, and the speakers' shifts."""
    found = []
    for part, level in (
        (partition.part[regression.training[1]], "rows"),
        (partition.part, "speakers"),
        (partition.part, "shifts"),
    ):
        pieces, places = [], []
        for inner in sorted(set(partition.parts) - set(held_out)):
            left_out = tuple(sorted((inner, *held_out)))
            pieces.append(getattr(fit(left_out), level)[:, part[np.isin(part, left_out)] == inner])
            places.append(np.flatnonzero(part == inner))
        found.append(np.concatenate(pieces, axis=1)[:, np.concatenate(places).argsort()])
    return found


def _choose(
    inner: Sequence[np.ndarray], row_scores: np.ndarray, speaker_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each label set (the last axis): the best candidate, its slope and its intercept.

    The line is fitted on speakers, since averaging shrunken scores leaves them too close
    together. The choice uses the rows, which are more where recordings have their own ratings.
    To its squared error it adds the squared shift under poor conditions.
    """
    rows, speakers, shifts = inner
    centred = speakers - speakers.mean(axis=1, keepdims=True)
    covariance = (centred * (speaker_scores - speaker_scores.mean(axis=0))).sum(axis=1)
    slope = (covariance / (np.square(centred).sum(axis=1) + 1e-12)).clip(0)
    intercept = speaker_scores.mean(axis=0) - slope * speakers.mean(axis=1)
    error = np.square(intercept[:, None] + slope[:, None] * rows - row_scores).mean(axis=1)
    error += np.square(slope[:, None] * shifts).mean(axis=1)
    best, sets = error.argmin(axis=0), np.arange(error.shape[1])
    return best, slope[best, sets], intercept[best, sets]


def _grader(
    regression: Regression, partition: Partition, fit: Fitter, held_out: tuple[int, ...]
) -> Grader:
    cohort, (_, speaker_of, target) = regression.cohort, regression.training
    train = ~np.isin(partition.part, held_out)
    inner = _out_of_fold(regression, partition, fit, held_out)
    scores = cohort.scores[train]
    (best,), (gain,), (intercept,) = _choose(
        inner, target[train[speaker_of], None], scores[:, None]
    )
    predicted = intercept + gain * inner[1][best, :, 0]
    if regression.limits:
        slope, cuts = link_at_limits(scores - predicted, regression.limits)
    else:
        slope, cuts = fit_link(predicted, cohort.truth[train], len(cohort.classes), scores.std())

    final = fit(held_out)
    assert final.weights is not None
    weights = gain * final.weights[best, :, 0]
    used = np.flatnonzero(weights)
    grader = Grader(
        candidate=regression.choices[best],
        columns=regression.features.columns[used].tolist(),
        mean=final.scaler.mean[used].tolist(),
        scale=final.scaler.scale[used].tolist(),
        weights=weights[used].tolist(),
        intercept=float(intercept),
        clip=regression.recipe.clip,
        slope=float(slope),
        cuts=cuts.tolist(),
        half_width=conformal_half_width(scores - predicted, cohort.person_of[train]),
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
