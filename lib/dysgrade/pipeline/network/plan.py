"""What stage 7 has to train, and where each fold is kept. Nothing here imports PyTorch."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dysgrade.archive.keys import code_key, key_of
from dysgrade.archive.stores import read_header
from dysgrade.evaluation.folds import Partition, deal_folds
from dysgrade.evaluation.predictions import Cohort, cohort_of
from dysgrade.features.feature_set import FeatureSet
from dysgrade.models.network.split import Split, cap_recordings, make_split
from dysgrade.pipeline.attempts import Attempts
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import Shards
from dysgrade.studies.network import VARIANTS

TRAINING = "dysgrade.pipeline.network.training.train"


@dataclass(frozen=True)
class Plan:
    attempts: Attempts
    cohort: Cohort
    partition: Partition
    rows: np.ndarray  # the cohort's recordings that the network uses
    splits: dict[int, Split]  # by fold
    tracks: FeatureSet
    convolved: FeatureSet

    @property
    def run(self) -> Run:
        return self.attempts.run

    @property
    def dataset_rows(self) -> np.ndarray:
        return np.flatnonzero(self.attempts.dataset.graded_rows)[self.rows]

    @cached_property
    def shards(self) -> Shards:
        """The shards of only these recordings, so that the front end is spent on no other."""
        recordings = self.attempts.dataset.recordings.iloc[self.dataset_rows].reset_index(drop=True)
        return replace(self.run.shards, recordings=recordings)

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """All that decides a fit, but for the variant."""
        run, cohort = self.run, [np.asarray(each).tolist() for each in vars(self.cohort).values()]
        return {
            "code": code_key(TRAINING, make_plan),
            "cohort": key_of(cohort, self.rows.tolist()),
            "folds": [self.partition.part.tolist(), self.partition.tested],
            "sets": [self.shards.key(self.tracks), self.shards.key(self.convolved)],
            "settings": run.study.network.model_dump(mode="json"),
            "seed": run.study.seed,
        }

    def key(self, model: str) -> str:
        return key_of(self.inputs, asdict(VARIANTS[model]))

    def folder(self, model: str, fold: int) -> Path:
        """A fold's folder, named by the key: outdated training is not resumed or overwritten."""
        return self.run.stores / "network" / f"{model}-{self.key(model)[:12]}" / f"fold-{fold:02}"

    def outputs(self, model: str, fold: int) -> Path:
        """The store that a fold writes last."""
        return self.folder(model, fold) / "outputs.h5"

    def waiting(self, model: str) -> list[int]:
        return [fold for fold in self.splits if read_header(self.outputs(model, fold)) is None]


def make_plan(
    attempts: Attempts, tracks: FeatureSet, convolved: FeatureSet, partition: Partition
) -> Plan:
    """The plan with every fold split, so that one which cannot be is refused before training."""
    study, dataset = attempts.run.study, attempts.dataset
    if study.network.folds:
        own = study.folds.model_copy(update={"scheme": "k-fold", "k": study.network.folds})
        partition = deal_folds(dataset, study.model_copy(update={"folds": own})).repeats[0]
    cohort = cohort_of(dataset)
    prompts = dataset.recordings.prompt.to_numpy()[dataset.graded_rows]
    rows = cap_recordings(cohort.speaker_of, prompts, study.network.recordings_per_speaker)
    splits = {
        fold: make_split(cohort, partition, fold, rows, study.network, study.seed)
        for fold in partition.tested
    }
    return Plan(attempts, cohort, partition, rows, splits, tracks, convolved)
