"""One run's result files, read and scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.evaluation.confounds import CONFOUNDS
from dysgrade.evaluation.index import Entry, Role, read_index, read_predictions, read_result
from dysgrade.evaluation.summary import summarise
from dysgrade.paper.stamp import audit_is_outdated
from dysgrade.studies.loading import PUBLIC_RUNS

# The two that the prose speaks of. All else that the paper knows of a model is in the index.
OURS, MAJORITY = "dysgrade", "majority"


@dataclass(frozen=True)
class Results:
    folder: Path
    corpus: dict[str, Any]
    frozen: dict[str, Any]
    entries: dict[str, Entry]  # by name, the network's and the audit's included
    network: list[Entry]  # all that were started, the whole network first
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

    @property
    def speakers(self) -> pd.DataFrame:
        """speakers.csv, with how many of each one's recordings are `left_out` and `used`."""
        speakers, takes = self.table("speakers.csv"), self.table("attempts.csv")
        if speakers.empty:
            return speakers
        lost = takes["speaker"][takes["outcome"] == "left out"] if len(takes) else pd.Series()
        left_out = speakers["speaker"].map(lost.value_counts()).fillna(0).astype(int)
        return speakers.assign(left_out=left_out, used=speakers["recordings"] - left_out)

    def title_of(self, model: str) -> str:
        """What the paper calls a model. One that has no entry keeps its name."""
        entry = self.entries.get(model) or CONFOUNDS.get(model)
        return entry.title if entry else model

    def in_prose(self, model: str) -> str:
        """A title inside a sentence, where "System, part" reads as "System's part"."""
        return self.title_of(model).replace(", ", "'s ", 1)

    def with_role(self, *roles: Role, official: bool = False) -> list[Entry]:
        """The entries with any of these roles that have a place in the tables, in their order."""
        found = (e for e in self.entries.values() if e.role in roles and e.official == official)
        return sorted((e for e in found if e.place is not None), key=lambda e: e.place or 0)

    def scores(self, model: str, level: str = "speaker") -> dict[str, Any]:
        """A model's or a baseline's metrics; empty if it has no rows at this level."""
        levels = self.summary["models"].get(model) or self.summary["baselines"].get(model)
        return levels[level] if levels and levels[level]["n"] else {}

    def table(self, name: str) -> pd.DataFrame:
        """An optional result file; empty if its stage wrote none."""
        path = self.folder / name
        return read_result(path) if path.is_file() else pd.DataFrame()

    def record(self, name: str) -> dict[str, Any]:
        """An optional JSON file; empty if its stage wrote none."""
        return _optional_record(self.folder / name)


def load_results(folder: Path, frozen: Path) -> Results:
    """A run's results with their summary. An outdated audit is left out."""
    corpus = read_result(folder / "corpus.json")
    models = read_predictions(folder) | read_predictions(folder / "network")
    audit, baselines = _optional_record(folder / "audit.json"), read_predictions(folder / "audit")
    if audit_is_outdated(folder):
        print(f"  The audit of '{folder.name}' is outdated, and is left out. Run stage 8.")
        audit, baselines = {}, {}
    network = sorted(read_index(folder / "network").values(), key=lambda e: (e.variant_of, e.name))
    return Results(
        folder,
        corpus,
        _optional_record(frozen),
        {entry.name: entry for entry in (*models, *network, *baselines)},
        network,
        {entry.name: table for entry, table in models.items()},
        summarise(corpus, models, baselines, audit or None, _sites(folder / "speakers.csv")),
    )


def _sites(path: Path) -> pd.Series | None:
    """The site of each graded speaker who has one, where there are several sites."""
    if not path.is_file() or "site" not in (speakers := read_result(path)):
        return None
    placed = speakers[speakers["rank"].notna() & (speakers["site"] != "")]
    return placed.set_index("speaker")["site"] if placed["site"].nunique() > 1 else None


def _optional_record(path: Path) -> dict[str, Any]:
    return read_result(path) if path.is_file() else {}
