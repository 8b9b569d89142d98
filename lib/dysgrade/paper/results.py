"""One run's result files, read and scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.errors import UserError
from dysgrade.evaluation.summary import summarise
from dysgrade.paper.stamp import audit_is_outdated
from dysgrade.studies.loading import PUBLIC_RUNS


@dataclass(frozen=True)
class Results:
    folder: Path
    corpus: dict[str, Any]
    frozen: dict[str, Any]
    predictions: dict[str, pd.DataFrame]  # of the models, the network's included
    summary: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        """A user's runs of one study share its title, so they add their names."""
        title = self.corpus["title"]
        return title if self.name in PUBLIC_RUNS else f"{title} [{self.name}]"

    @property
    def synthetic(self) -> bool:
        return bool(self.corpus["synthetic"])

    @property
    def classes(self) -> list[str]:
        return self.corpus["classes"]

    @property
    def audit(self) -> dict[str, Any]:
        return self.summary["audit"] or {}

    def scores(self, model: str, level: str = "speaker") -> dict[str, Any]:
        """A model's or a baseline's metrics; empty if it has no rows at this level."""
        levels = self.summary["models"].get(model) or self.summary["baselines"].get(model)
        return levels[level] if levels and levels[level]["n"] else {}

    def table(self, name: str) -> pd.DataFrame:
        """An optional result file; empty if its stage wrote none."""
        return _read(self.folder / name) if (self.folder / name).is_file() else pd.DataFrame()

    def record(self, name: str) -> dict[str, Any]:
        return _optional_record(self.folder / name)


def load_results(folder: Path, frozen: Path) -> Results:
    corpus = _read(folder / "corpus.json")
    models = _predictions(folder) | _predictions(folder / "network")
    audit, baselines = _optional_record(folder / "audit.json"), _predictions(folder / "audit")
    if audit_is_outdated(folder):
        print(f"  The audit of '{folder.name}' is outdated, and is left out. Run stage 8.")
        audit, baselines = {}, {}
    summary = summarise(corpus, models, baselines, audit or None)
    return Results(folder, corpus, _optional_record(frozen), models, summary)


def _predictions(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: _read(path) for path in sorted(folder.glob("predictions/[!.]*.csv"))}


def _optional_record(path: Path) -> dict[str, Any]:
    return _read(path) if path.is_file() else {}


def _read(path: Path) -> Any:
    try:
        return read_csv(path) if path.suffix == ".csv" else read_json(path)
    except ValueError:
        raise UserError(
            f"{path} is damaged. Restore it from git, or run its study again."
        ) from None
