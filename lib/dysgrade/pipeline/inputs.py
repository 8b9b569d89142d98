"""What the earlier stages stored, in the form that the later ones use."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from dysgrade.archive.stores import read_header, read_store
from dysgrade.audio.clip import Row
from dysgrade.corpora.dataset import Dataset, check_sites
from dysgrade.errors import UserError
from dysgrade.evaluation.folds import Folding
from dysgrade.evaluation.predictions import cohort_of
from dysgrade.features.feature_set import FeatureSet
from dysgrade.models.method import Data
from dysgrade.pipeline.attempts import stored_attempts
from dysgrade.pipeline.copies import DegradedTakes
from dysgrade.pipeline.run import Request, Run
from dysgrade.pipeline.shards import not_ready
from dysgrade.pipeline.steps import Step


def manifest_step(run: Run) -> Step:
    return Step(run, 1, "manifest")


def folds_step(run: Run) -> Step:
    return Step(run, 1, "folds")


def reference_step(run: Run) -> Step:
    return Step(run, 5, "reference")


def stored_dataset(request: Request) -> Dataset:
    """Stage 1's dataset, which needs no audio."""
    path = request.stores / "01_manifest.h5"
    if not (facts := (read_header(path) or {}).get("facts")):
        raise not_ready(request.run_name, 1)
    return Dataset.from_stored(read_store(path), facts["dataset"])


def stored_folding(run: Run) -> Folding:
    """Stage 1's folds, without any speaker whose every take was left out."""
    folding = Folding.from_stored(folds_step(run).header["facts"])
    attempts = stored_attempts(run)
    if folding.per_site:
        check_sites(attempts.dataset.speakers, run.dataset.classes)
    folding = folding.among(attempts.still_graded)
    if not all(partition.tested for partition in folding.repeats):
        raise UserError("Every take of the smoke run's folds was left out. Run it without smoke.")
    return folding


def data_of(run: Run, inputs: Sequence[FeatureSet], with_reference: bool = False) -> Data:
    """A view of the run's attempts that gives only these inputs, so that a key cannot miss one."""
    attempts = stored_attempts(run)

    def read(feature_set: FeatureSet, columns: Sequence[str] | None) -> list[Row]:
        if feature_set not in inputs:
            raise ValueError(f"'{feature_set.name}' is read, but is not among the named inputs.")
        return attempts.read(feature_set, columns)

    reference = reference_step(run)
    stored = partial(_matrix, reference) if with_reference and reference.header["rows"] else None
    cohort = cohort_of(attempts.dataset)
    return Data(
        run.study,
        run.speech,
        attempts.dataset,
        cohort,
        read,
        run.workers,
        attempts.extra_features,
        stored,
        cache(DegradedTakes(attempts).copies),
    )


def _matrix(step: Step, name: str) -> np.ndarray:
    return step.rows([name])[0][name]
