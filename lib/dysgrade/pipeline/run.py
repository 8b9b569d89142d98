"""What a command asks for, and what every stage is then given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.keys import key_of
from dysgrade.archive.parallel import Workers
from dysgrade.archive.provenance import provenance
from dysgrade.corpora.dataset import Dataset
from dysgrade.features.speech import Speech
from dysgrade.pipeline.shards import Shards
from dysgrade.studies.settings import Study


@dataclass(frozen=True)
class Request:
    study: Study
    out: Path
    data: Path | None = None
    name: str = ""
    refreeze: bool = False
    workers: Workers = Workers()  # noqa: RUF009 (it is frozen)
    needs_labels: bool = True

    @property
    def run_name(self) -> str:
        return (self.name or self.study.name) + "-smoke" * self.study.folds.smoke

    @property
    def frozen(self) -> Path:
        return self.out / "frozen" / f"{self.run_name}.json"

    @property
    def stores(self) -> Path:
        return self.out / "stores" / "runs" / self.run_name


@dataclass(frozen=True)
class Run:
    name: str
    study: Study
    out: Path
    workers: Workers
    dataset: Dataset
    speech: Speech
    extra_features: pd.DataFrame | None = None  # a row per recording

    @property
    def results(self) -> Path:
        return self.out / "results" / self.name

    @property
    def stores(self) -> Path:
        """This run's own stores. Shards, which runs share, are elsewhere."""
        return self.out / "stores" / "runs" / self.name

    @property
    def vouches_for_language(self) -> bool:
        """The study states its prompts' language, so no speaker is refused as using another."""
        return self.study.sets_language and self.speech.per_recording

    @cached_property
    def data_key(self) -> str:
        """A hash of the dataset and the extra features."""
        extra = self.extra_features
        return key_of(self.dataset.key, None if extra is None else extra.to_csv())

    @cached_property
    def shards(self) -> Shards:
        folder = self.out / "stores" / "shards"
        return Shards(folder, self.dataset.recordings, self.workers, self.name, self.header)

    @cached_property
    def header(self) -> dict[str, Any]:
        """What every store records about its making, besides its key and its inputs."""
        checkpoints = self.speech.checkpoints
        return {
            "config_hash": key_of(self.study.in_use()),
            "model_revisions": {name: each.revision for name, each in checkpoints.items()},
            **provenance(),
        }
