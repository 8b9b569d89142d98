"""Collect predictions and fold choices into stage 6's files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from dysgrade.corpora.published.sand import class_numbers, submission_table
from dysgrade.errors import UserError
from dysgrade.evaluation.folds import Partition
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Files

Finish = Callable[[pd.DataFrame], pd.DataFrame]


class Tables:
    def __init__(self) -> None:
        self._predictions: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._finish: dict[str, Finish] = {}
        self._choices: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def predict(self, model: str, table: pd.DataFrame, finish: Finish = lambda t: t) -> None:
        """`finish` is applied once, to all of the model's rows."""
        self._predictions[model].append(table)
        self._finish[model] = finish

    def choose(self, model: str, partition: Partition, fold: int, **choice: Any) -> None:
        self._choices[model].append({"repeat": partition.repeat, "fold": fold, **choice})

    def files(self) -> dict[str, Any]:
        return {
            f"predictions/{model}.csv": self._finish[model](pd.concat(tables, ignore_index=True))
            for model, tables in self._predictions.items()
        } | {f"choices/{model}.csv": pd.DataFrame(rows) for model, rows in self._choices.items()}

    @staticmethod
    def skipped(model: str, reason: str) -> Files:
        print(f"  {model} is skipped: {reason}.")
        return {f"skipped/{model}.json": {"reason": reason}}


def submission(run: Run, name: str, speakers: Sequence[str], decisions: Sequence[int]) -> Files:
    """The challenge's file, or the reason that these classes cannot be written in it."""
    try:
        numbers = class_numbers(run.study.labels.model_copy(update={"classes": run.classes}))
    except UserError as error:
        return Tables.skipped(name, str(error))
    return {f"{name}.csv": submission_table(speakers, [numbers[index] for index in decisions])}
