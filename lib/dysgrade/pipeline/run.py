"""What every stage is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.keys import key_of, provenance
from dysgrade.archive.parallel import Workers
from dysgrade.studies.settings import Study


@dataclass(frozen=True)
class Run:
    name: str
    study: Study
    out: Path
    workers: Workers
    # Usable recordings, sorted by speaker: the fields of corpora.records.Recording, then
    # digest, codec, rate and duration.
    manifest: pd.DataFrame
    # The fields of corpora.records.Speaker, then rank: the class index, or -1 for a speaker
    # who is not graded. Indexed by speaker.
    speakers: pd.DataFrame
    exclusions: pd.DataFrame
    classes: tuple[str, ...]
    limits: tuple[float, ...]  # the scores that divide the classes, if the study has any
    partitions: tuple[Any, ...]  # evaluation.folds.Partition, one per repeat
    official: Any  # the corpus's own split as a Partition, or None
    checkpoints: Mapping[str, Any]  # features.checkpoints.Checkpoint, by encoder name
    corpus_key: str  # of the recordings, labels and folds
    synthetic: bool
    notes: tuple[str, ...] = ()
    corpus_features: pd.DataFrame | None = field(default=None)
    extra_features: pd.DataFrame | None = field(default=None)  # one row per manifest row

    @property
    def results(self) -> Path:
        return self.out / "results" / self.name

    @property
    def stores(self) -> Path:
        """This run's own stores. Shards, which runs share, are in `shards`."""
        return self.out / "stores" / "runs" / self.name

    @property
    def shards(self) -> Path:
        return self.out / "stores" / "shards"

    def header(self, key: str, inputs: Any) -> dict[str, Any]:
        """What every store records about its making."""
        return {
            "key": key,
            "inputs": inputs,
            "config_hash": key_of(self.study.in_use()),
            "model_revisions": {name: c.revision for name, c in self.checkpoints.items()},
            **provenance(),
        }
