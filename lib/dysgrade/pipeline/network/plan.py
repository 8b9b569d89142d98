"""What stage 7 has to train, and where each fold is kept. Nothing here imports PyTorch."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dysgrade.archive.keys import code_key, key_of, modules_used_by
from dysgrade.archive.stores import read_header
from dysgrade.evaluation.predictions import Cohort
from dysgrade.features import feature_set as sets
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.models.network.split import Split, cap_recordings, make_split
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import set_key
from dysgrade.pipeline.speakers import cohort, graded_rows
from dysgrade.studies.network import VARIANTS

SOURCES = ("models/network/*.py", *modules_used_by("features/encoder.py"))
LIBRARIES = ("torch", "transformers", "peft", "numpy")


@dataclass(frozen=True)
class Plan:
    run: Run
    cohort: Cohort
    rows: np.ndarray  # the cohort's recordings that the network uses
    splits: dict[int, Split]  # by fold
    checkpoint: Checkpoint
    inputs: dict[str, Any]  # all that decides a fit, but for the variant

    @property
    def manifest_rows(self) -> np.ndarray:
        return np.flatnonzero(graded_rows(self.run))[self.rows]

    @property
    def narrowed(self) -> Run:
        """The run with only these recordings, so that the front end is spent on no other."""
        manifest = self.run.manifest.iloc[self.manifest_rows].reset_index(drop=True)
        return replace(self.run, manifest=manifest)

    def key(self, model: str) -> str:
        return key_of(self.inputs, asdict(VARIANTS[model]))

    def folder(self, model: str, fold: int) -> Path:
        """The key is in the name, so outdated training is neither resumed nor overwritten."""
        return self.run.stores / "network" / f"{model}-{self.key(model)[:12]}" / f"fold-{fold:02}"

    def outputs(self, model: str, fold: int) -> Path:
        """The store that a fold writes last."""
        return self.folder(model, fold) / "outputs.h5"

    def waiting(self, model: str) -> list[int]:
        return [fold for fold in self.splits if read_header(self.outputs(model, fold)) is None]


def make_plan(run: Run) -> Plan:
    """Every fold is split now, so that one which cannot be is refused before any training."""
    study, graded, partition = run.study, cohort(run), run.partitions[0]
    prompts = run.manifest.prompt.to_numpy()[graded_rows(run)]
    rows = cap_recordings(graded.owner, prompts, study.network.recordings_per_speaker)
    splits = {
        fold: make_split(graded, partition, fold, rows, study.network, study.seed)
        for fold in partition.tested
    }
    checkpoint = run.checkpoints[study.encoders[0].name]
    feature_sets = sets.acoustics(study, "tracks"), sets.convolved(study, checkpoint)
    inputs = {
        "corpus": run.corpus_key,
        "sets": [set_key(run, feature_set) for feature_set in feature_sets],
        "code": code_key(SOURCES, LIBRARIES),
        "settings": study.network.model_dump(mode="json"),
        "seed": study.seed,
    }
    return Plan(run, graded, rows, splits, checkpoint, inputs)
