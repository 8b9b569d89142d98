"""The `dysgrade` model on a run's features: its folds, its final fit and its curve of prompts."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.products import Products
from dysgrade.audio.conditions.stress import TRAINING
from dysgrade.evaluation.audit import Procedure
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.prompt_curve import prompt_curve
from dysgrade.features.feature_set import FeatureSet
from dysgrade.features.speech import Speech
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import OWN, Recipe
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.method import Data, Fit, HeldOut, Method
from dysgrade.models.submission import submission


class Dysgrade(Method):
    entry = Entry("dysgrade", "dysgrade", place=100)
    runs_official_split = True

    def __init__(self, data: Data) -> None:
        self._data = data
        self.features = data.speech.design(data.dataset.recordings, data.read)
        training = (copies := data.copies()) and copies.under(TRAINING)
        self.regression = replace(
            regression_of(data, self.features, OWN[data.speech.name]),
            copies=training if training and len(training.speakers) else None,
        )

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return speech.design_inputs

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(held_out_grades, self.entry, self.regression, partition)

    def final_fit(self, partition: Partition) -> Callable[[], Grader]:
        return partial(nested.fit_all, self.regression, partition)

    def procedure(self, partition: Partition) -> Procedure:
        return partial(nested.permuted_scores, self.regression, partition)

    def finish(self, held_out: Sequence[HeldOut], final: Grader) -> Products:
        data, first, files = self._data, [each for each in held_out if each.models], {}
        if self.regression.per_recording:
            decide = {fold: grader.decide for own in first for fold, grader in own.models.items()}
            table = pd.concat([own.table for own in first], ignore_index=True)
            prompts = data.dataset.recordings.set_index("recording").prompt
            files["prompt_curve.csv"] = prompt_curve(table, prompts, decide, data.study.seed)
        elif speakers := data.dataset.challenge_speakers:
            grades = final.predict(self.features.loc[speakers], np.ones(len(speakers)))
            files = submission(data, "submission", grades.decision.tolist())
        graders = {-1: final} | {n: grader for own in first for n, grader in own.models.items()}
        rows = [{"fold": n, "grader": json.dumps(asdict(each))} for n, each in graders.items()]
        return Products(files, rows=rows)


def stored_grader(rows: Sequence[Mapping[str, Any]]) -> Grader:
    """The model of all speakers, from the rows that `finish` stores."""
    return Grader(**json.loads(rows[0]["grader"]))


def held_out_graders(
    rows: Sequence[Mapping[str, Any]], speakers: Iterable[str], partition: Partition
) -> dict[str, Grader]:
    """For each tested speaker, the first repeat's model that never saw them."""
    graders = {row["fold"]: stored_grader([row]) for row in rows[1:]}
    return {s: graders[n] for s, n in zip(speakers, partition.part, strict=True) if n in graders}


def regression_of(data: Data, features: pd.DataFrame, recipe: Recipe) -> nested.Regression:
    """The regression of the graded speakers' scores on their rows of a design matrix."""
    dataset, per_recording = data.dataset, data.speech.per_recording
    own = features[dataset.graded_rows] if per_recording else features.loc[data.cohort.speakers]
    return nested.Regression(data.cohort, own, per_recording, recipe, dataset.score_limits)


def held_out_grades(
    entry: Entry, regression: nested.Regression, partition: Partition
) -> list[HeldOut]:
    table, graders = nested.fit_outer_folds(regression, partition)
    choices = {fold: {"candidate": grader.candidate} for fold, grader in graders.items()}
    return [
        HeldOut(entry, regression.cohort, table, choices, graders if partition.is_first else {})
    ]
