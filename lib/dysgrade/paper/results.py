"""One run's result files, read and scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.evaluation.confounds import CONFOUNDS, SITE
from dysgrade.evaluation.index import Entry, Role, read_index, read_predictions, read_result
from dysgrade.evaluation.predictions import row_columns
from dysgrade.evaluation.summary import summarise
from dysgrade.paper.corpora import Known, known
from dysgrade.paper.stamp import audit_is_outdated, shown_provenance
from dysgrade.studies.loading import load_study
from dysgrade.studies.network import Network

# The models that the prose describes. Of any other, the paper knows what the index says.
OURS, MAJORITY, RATE, CONTROLS = "dysgrade", "majority", "rate", "dtw"
SESSION, FUSION, NETWORK, HYB = "session_nested", "fusion", "gated_fusion", "hyb_dysnet"
TWO_RIDGE, AUTHORS = "two_ridge", "corpus_features"
EXTRA_ALONE, EXTRA_ADDED = "extra_alone", "dysgrade_with_extra"


@dataclass(frozen=True)
class Encoder:
    source: str  # its name on the Hub, or its folder's
    hub_revision: str  # "" for a folder, or where it was not recorded
    digest: str
    is_whisper: bool
    scores_prompts: bool


@dataclass(frozen=True)
class Results:
    folder: Path
    corpus: dict[str, Any]
    frozen: dict[str, Any]
    entries: dict[str, Entry]  # by name, the network's and the audit's included
    network: list[Entry]  # all that were started, the whole network first
    predictions: dict[str, pd.DataFrame]  # of the models, the network's included
    summary: dict[str, Any]
    title: str  # "" where the study has none of its own, until `titled` gives it one

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def known(self) -> Known:
        return Known() if self.synthetic else known(self.corpus["citation"])

    @property
    def names_speakers(self) -> bool:
        """A clinic's IDs may be its patients' names, and a paper gets passed on."""
        return self.synthetic or bool(self.known.cited)

    @property
    def settings(self) -> dict[str, Any]:
        """The frozen ones; empty if their file is missing."""
        return self.frozen.get("settings", {})

    @property
    def provenance(self) -> dict[str, Any]:
        return shown_provenance(self.folder)

    @property
    def commit(self) -> str:
        """That of the code that gave the results, or ""."""
        commit = (self.provenance["commit"] or "")[:12]
        return commit + ", with local changes" * bool(commit and self.provenance["dirty"])

    @property
    def encoders(self) -> list[Encoder]:
        """In the study's order."""
        digests = self.frozen.get("model_revisions", {})
        order = [encoder["name"] for encoder in self.settings.get("encoders", [])] or digests
        measures, unscored = self.table("recogniser.csv"), self.record("recogniser.json")
        return [
            Encoder(
                self.frozen["at_freezing"]["checkpoints"][name],
                (self.provenance["hub_revisions"] or {}).get(name, ""),
                digests[name],
                f"{name}_prompt_fit" in measures,
                unscored.get(name) == "",
            )
            for name in order
        ]

    @property
    def unit(self) -> str:
        """What has one label and gets one grade."""
        return "visit" if "visits" in self.corpus else "speaker"

    def unit_of(self, level: str) -> str:
        return self.unit if level == "speaker" else level

    @property
    def prompted(self) -> bool:
        return bool(self.corpus["speech"] == "prompts")

    @property
    def smoke(self) -> bool:
        return bool(self.corpus["smoke"])

    @property
    def metric(self) -> str:
        """The main one, which judges the scores or probabilities behind the decisions."""
        return "pearson" if self.corpus["has_scores"] else "auroc"

    @property
    def graders(self) -> list[str]:
        """The whole models that have results: the headline, ours, and then the others."""
        names = [self.corpus["headline"], OURS, *(e.name for e in self.with_role("grader"))]
        return [name for name in dict.fromkeys(names) if self.scores(name)]

    @property
    def extra_columns(self) -> list[str]:
        """The names of the user's own features."""
        return self.frozen.get("extra_features", {}).get("columns", [])

    @property
    def given_extra(self) -> list[str]:
        """The published models that took those features in, and so are not as published."""
        return [model for model in (FUSION, HYB) if self.extra_columns and self.scores(model)]

    @property
    def has_short_schedule(self) -> bool:
        """Whether the network is given less training than it was published with."""
        schedule, published = self.settings.get("network", {}), Network()
        shorter = schedule.get("epochs", published.epochs) < published.epochs
        return shorter or bool(schedule.get("recordings_per_speaker"))

    @property
    def trained_ablations(self) -> list[str]:
        """Those of the network that have finished every fold."""
        return [e.name for e in self.network if e.name != NETWORK and self.scores(e.name)]

    @property
    def lead(self) -> str:
        """The model that the paper speaks of first, or "". No score has a say in which."""
        return next(iter(self.graders), "")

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
        speakers["left_out"] = 0
        if len(takes):
            keys = row_columns(speakers)
            lost = takes[takes["outcome"] == "left out"].groupby(keys).size().rename("lost")
            speakers["left_out"] = speakers.join(lost, keys)["lost"].fillna(0).astype(int)
        return speakers.assign(used=speakers["recordings"] - speakers["left_out"])

    def sites_of(self, rows: pd.DataFrame) -> pd.Series:
        """The site of each row of predictions, or ""."""
        if (sites := _sites(self.folder / "speakers.csv")) is None:
            return pd.Series("", rows.index)
        return rows.join(sites, row_columns(rows))["site"].fillna("")

    def title_of(self, model: str) -> str:
        """What the paper calls a model. One that has no entry keeps its name."""
        if model == SITE.name:
            return self.known.site.capitalize()
        entry = self.entries.get(model) or CONFOUNDS.get(model)
        return entry.title if entry else model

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
        "" if corpus["title"] in _borrowed_titles() else corpus["title"],
    )


def titled(runs: Sequence[Results]) -> list[Results]:
    """The runs, each with a title that no other has. A run's name makes up for what is lacking."""
    uses = Counter(run.title for run in runs)
    titles = [
        f"{run.title} ({run.name})" if run.title and uses[run.title] > 1 else run.title or run.name
        for run in runs
    ]
    return [replace(run, title=title) for run, title in zip(runs, titles, strict=True)]


@cache
def _borrowed_titles() -> set[str]:
    """Those of the studies that users extend, which name a kind of speech and no corpus."""
    return {load_study(study).title for study in ("words", "vowels")}


def _sites(path: Path) -> pd.Series | None:
    """The site of each graded speaker who has one, where there are several sites."""
    if not path.is_file() or "site" not in (speakers := read_result(path)):
        return None
    placed = speakers[speakers["rank"].notna() & (speakers["site"] != "")]
    return placed.set_index(row_columns(placed))["site"] if placed["site"].nunique() > 1 else None


def _optional_record(path: Path) -> dict[str, Any]:
    return read_result(path) if path.is_file() else {}
