"""A researcher's own features: what they predict alone, and what they add to `dysgrade`.

Both are fitted as `dysgrade` is and on its folds, so the audit's paired tests apply. The
candidates were fixed before any held-out score was seen.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dysgrade.corpora.sheets.headers import meaning_of
from dysgrade.errors import UserError
from dysgrade.evaluation.audit import Procedure
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.features.feature_set import FeatureSet
from dysgrade.features.speech import Speech
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import Recipe
from dysgrade.models.dysgrade.method import Dysgrade, held_out_grades, regression_of
from dysgrade.models.method import Data, Fit, Method, Skipped

BLOCK = "extra"
FEW_COLUMNS = 8  # these are held back like recogniser scores, and more like a block of measures
ALONE = Recipe({f"extra {p:g}": ({BLOCK: p},) for p in (0.1, 1.0, 8.0)}, clip=3.0)


class ExtraAlone(Method):
    entry = Entry(
        "extra_alone", "Extra features alone", place=101, phrase="the extra features alone"
    )
    runs_official_split = True

    def __init__(self, data: Data) -> None:
        self.regression = regression_of(data, extra_block(data), ALONE)
        _refuse_labels(self.regression)

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(held_out_grades, self.entry, self.regression, partition)

    def procedure(self, partition: Partition) -> Procedure:
        return partial(nested.permuted_scores, self.regression, partition)


class DysgradeWithExtra(Method):
    """The inner folds choose among each candidate with and without them, and them alone."""

    entry = Entry(
        "dysgrade_with_extra",
        "dysgrade with the extra features",
        place=102,
        phrase="dysgrade with the extra features",
    )
    runs_official_split = True

    def __init__(self, data: Data) -> None:
        extra, baseline = ExtraAlone(data).regression.features, Dysgrade(data).regression
        ridge = {BLOCK: 0.1 if len(extra.columns) <= FEW_COLUMNS else 1.0}
        candidates = dict(baseline.candidates)
        for name, ridges in baseline.candidates.items():
            candidates[f"{name}, with extra"] = tuple({**own, **ridge} for own in ridges)
            candidates[f"{name}, averaged with extra"] = (*ridges, *[ridge] * len(ridges))
        self.regression = replace(
            baseline,
            features=pd.concat([baseline.features, extra], axis=1),
            recipe=replace(baseline.recipe, candidates={**candidates, "extra": (ridge,)}),
        )

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return list(Dysgrade.inputs(speech))

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(held_out_grades, self.entry, self.regression, partition)


def extra_block(data: Data) -> pd.DataFrame:
    """The features as columns of the design. With a row per speaker, each task has its own."""
    if (extra := data.extra_features) is None:
        raise Skipped("the study has no extra_features")
    if not data.speech.per_recording:
        speakers, tasks = data.dataset.recordings.speaker, data.dataset.recordings.task
        varies = extra.groupby(speakers).nunique().max() > 1
        by_task = [
            own.groupby(speakers).mean().add_suffix(f".{task}")
            for task, own in extra.loc[:, varies].groupby(tasks)
        ]
        extra = pd.concat([extra.loc[:, ~varies].groupby(speakers).mean(), *by_task], axis=1)
    return extra.add_prefix(f"{BLOCK}:all.")


def _refuse_labels(regression: nested.Regression) -> None:
    """A table that was made from the manifest may still hold the label's own column."""
    for column, values in regression.speaker_features.items():
        name = str(column).partition(".")[2]
        if meaning_of(name)[0] in ("label", "score") and np.allclose(
            values, regression.cohort.scores, atol=0.01
        ):
            raise UserError(
                f"The extra feature '{name}' is the very score that is predicted. Take that "
                "column out of the table, and run again with --refreeze."
            )
