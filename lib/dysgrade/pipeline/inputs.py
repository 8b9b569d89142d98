"""What the earlier stages stored, in the form that the later ones use."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dysgrade.archive.stores import read_header, read_store
from dysgrade.audio.clip import Row
from dysgrade.corpora.dataset import Dataset
from dysgrade.evaluation.folds import Folding
from dysgrade.evaluation.predictions import cohort_of
from dysgrade.features.feature_set import FeatureSet
from dysgrade.models.method import Data
from dysgrade.pipeline.run import Request, Run
from dysgrade.pipeline.shards import not_ready
from dysgrade.pipeline.steps import Step


def manifest_step(run: Run) -> Step:
    return Step(run, 1, "manifest")


def reference_step(run: Run) -> Step:
    return Step(run, 5, "reference")


def stored_dataset(request: Request) -> Dataset:
    path = request.stores / "01_manifest.h5"
    if not (facts := (read_header(path) or {}).get("facts")):
        raise not_ready(request.run_name, 1)
    return Dataset.from_stored(read_store(path), facts["dataset"])


def stored_folding(run: Run) -> Folding:
    return Folding.from_stored(manifest_step(run).header["facts"]["folding"])


def data_of(run: Run, inputs: Sequence[FeatureSet], with_reference: bool = False) -> Data:
    """A view of the run that gives only these inputs, so that a key cannot miss one."""

    def read(feature_set: FeatureSet, columns: Sequence[str] | None) -> list[Row]:
        if feature_set not in inputs:
            raise ValueError(f"'{feature_set.name}' is read, but is not among the named inputs.")
        return run.shards.read(feature_set, columns)

    reference = reference_step(run)
    stored = partial(_matrix, reference) if with_reference and reference.header["rows"] else None
    cohort = cohort_of(run.dataset)
    return Data(
        run.study, run.speech, run.dataset, cohort, read, run.workers, run.extra_features, stored
    )


def _matrix(step: Step, name: str) -> np.ndarray:
    return step.rows([name])[0][name]
