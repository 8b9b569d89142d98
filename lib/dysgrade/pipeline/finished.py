"""A finished run, found by its name and read from its files alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive import guard
from dysgrade.errors import UserError, some
from dysgrade.evaluation.index import Entry, prediction_files, read_result

HEADLINE_METRICS = ("accuracy", "macro_f1", "auroc", "pearson")


@dataclass(frozen=True)
class RunResults:
    """What `results/<run>/` holds. docs/extending.md describes the tables."""

    name: str
    folder: Path
    summary: dict[str, Any]  # summary.json

    def __repr__(self) -> str:
        return f"RunResults({self.name!r}, models: {some(self.summary['models'])})"

    @property
    def classes(self) -> list[str]:
        """In the order that a prediction's `truth` and `decision` index."""
        return self.summary["classes"]

    @property
    def synthetic(self) -> bool:
        """Whether the speech was generated, so that the figures say nothing of patients."""
        return self.summary["synthetic"]

    @property
    def findings(self) -> list[str]:
        """The audit, in sentences."""
        return (self.summary["audit"] or {}).get("findings", [])

    @property
    def metrics(self) -> pd.DataFrame:
        """Each `value` and its 95 % interval, `low` to `high`, by model, level and metric."""
        rows = [
            (model, level, metric, scores[metric], *(interval or (None, None)))
            for model, levels in (self.summary["models"] | self.summary["baselines"]).items()
            for level, scores in levels.items()
            if isinstance(scores, dict) and "intervals" in scores
            for metric, interval in scores["intervals"].items()
            if scores[metric] is not None
        ]
        table = pd.DataFrame(rows, columns=["model", "level", "metric", "value", "low", "high"])
        return table.set_index(["model", "level", "metric"]).sort_index().astype(float)

    @property
    def paired(self) -> pd.DataFrame:
        """The audit's paired tests. A `difference` is model `a` minus model `b`."""
        columns = ["a", "b", "level", "metric", "difference", "low", "high", "untestable"]
        return pd.DataFrame((self.summary["audit"] or {}).get("paired", []), columns=columns)

    @property
    def speakers(self) -> pd.DataFrame:
        """speakers.csv: the labels and scores."""
        return read_result(self.folder / "speakers.csv")

    def predictions(self, model: str = "dysgrade") -> pd.DataFrame:
        """A model's held-out predictions, at both levels and in every repeat."""
        files = {entry.name: path for entry, path in all_prediction_files(self.folder).items()}
        if model not in files:
            raise UserError(f"'{self.name}' has no model '{model}', only {some(files, 99)}.")
        return read_result(files[model])


def load_results(run: str, out: str | Path = ".") -> RunResults:
    """The results of the run with this name, under the folder that holds results/."""
    out = Path(out).expanduser().absolute()
    frozen_run(out, run)
    if not (summary := out / "results" / run / "summary.json").is_file():
        raise UserError(f"The run '{run}' has not finished. Run it again, to its last stage.")
    return RunResults(run, summary.parent, read_result(summary))


def frozen_run(out: Path, name: str) -> dict[str, Any]:
    """The content of a run's frozen file. For an unknown name, the known ones are listed."""
    frozen = guard.read_frozen(out / "frozen" / f"{name}.json")
    if frozen is None:
        runs = some(sorted(path.stem for path in out.glob("frozen/*.json")), 20)
        raise UserError(
            f"There is no run '{name}' in {out.absolute()}. Its runs: {runs or 'none'}."
        )
    return frozen


def all_prediction_files(results: Path) -> dict[Entry, Path]:
    """The tables of a run's models, of its network and of its audit's baselines."""
    folders = (results, results / "network", results / "audit")
    return {entry: path for own in folders for entry, path in prediction_files(own).items()}
