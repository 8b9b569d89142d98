"""The one form of every model and baseline, and what it is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from dysgrade.archive.parallel import Workers
from dysgrade.archive.products import Products
from dysgrade.corpora.dataset import Dataset
from dysgrade.evaluation.audit import Procedure
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort
from dysgrade.features.copies import Copies
from dysgrade.features.feature_set import FeatureSet, Reader
from dysgrade.features.speech import Speech
from dysgrade.studies.settings import Study


class Skipped(Exception):
    """A run lacks what a method needs. The message is the reason."""


@dataclass(frozen=True)
class Data:
    """What a method sees of a run. Features have a row for each of the dataset's recordings."""

    study: Study
    speech: Speech
    dataset: Dataset
    cohort: Cohort  # the graded speakers
    read: Reader
    workers: Workers
    extra_features: pd.DataFrame | None = None
    # Gives one of stage 5's matrices by its name, where the corpus allows a control reference.
    reference: Callable[[str], np.ndarray] | None = None
    copies: Callable[[], Copies | None] = lambda: None  # degraded ones, where the study has any


@dataclass(frozen=True)
class HeldOut:
    """Predictions for speakers whom their fit never saw."""

    entry: Entry
    cohort: Cohort  # whose labels it was fitted on
    table: pd.DataFrame  # from `prediction_table`
    choices: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # by outer fold
    models: Mapping[int, Any] = field(default_factory=dict)  # by outer fold, for `finish`


# Work that needs no other's result. It may be sent to another process.
Fit = Callable[[], Sequence[HeldOut]]


class Method(Protocol):
    """A model or a baseline. docs/extending.md has an example."""

    entry: ClassVar[Entry]
    grades: ClassVar[tuple[type[Speech], ...]] = (Speech,)
    reads_reference: ClassVar[bool] = False
    runs_official_split: ClassVar[bool] = False
    in_workers: ClassVar[bool] = True  # not if its fits are instant, or use the workers themselves
    fitted_as: ClassVar[str] = "linear"  # or "trees", which `verify` lets rounding move further
    speaker_rule: ClassVar[str] = "median"  # where its tables have only recordings' rows

    def __init__(self, data: Data) -> None:
        """Read the inputs, or raise `Skipped`."""

    @staticmethod
    def inputs(speech: Speech) -> Sequence[FeatureSet]:
        """The feature sets that it reads, which enter its key. It is given no other."""
        return ()

    @staticmethod
    def repeats(study: Study) -> int:
        """How many repeats of the folds it is run on."""
        return study.folds.repeats

    def fits(self, partition: Partition) -> Iterable[Fit]:
        """The work that predicts every tested part of this partition."""

    def final_fit(self, partition: Partition) -> Callable[[], Any] | None:
        """The work that fits all speakers, with these inner folds. `finish` gets its result."""
        return None

    def finish(self, held_out: Sequence[HeldOut], final: Any) -> Products:
        """What it makes besides predictions."""
        return Products()

    def procedure(self, partition: Partition) -> Procedure | None:
        """For the audit's permutation test: all of its fitting, for many orders of the labels."""
        return None


def skipped(name: str, reason: object) -> dict[str, Any]:
    """The result file that says why something was not made."""
    print(f"  {name} is skipped: {reason}.")
    return {f"skipped/{name}.json": {"reason": str(reason)}}
