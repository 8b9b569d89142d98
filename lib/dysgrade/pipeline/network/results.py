"""What a fold of the network leaves, and results/<run>/network/, which gathers the folds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.files import DIGITS, read_csv, read_json, write_csv, write_json
from dysgrade.archive.stores import read_header, read_store, write_store
from dysgrade.evaluation.index import index_file
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.predictions import prediction_table, with_speaker_rows
from dysgrade.models.network.entries import ENTRIES
from dysgrade.pipeline.network.fold_folder import FoldFolder
from dysgrade.pipeline.network.plan import Plan
from dysgrade.studies.network import BRANCHES, VARIANTS

CURVE_COLUMNS = ["model", "fold", "round", "step", "train_loss", "validation_mae", "ordinal_loss"]
GATE_COLUMNS = ["model", "label", *BRANCHES]


def save_fold(
    plan: Plan, model: str, fold: int, outputs: dict[str, np.ndarray], device: str
) -> None:
    folder, classes = plan.folder(model, fold), plan.cohort.classes
    rows = [
        {"recording": recording, **{name: values[index] for name, values in outputs.items()}}
        for index, recording in enumerate(plan.cohort.recordings[plan.splits[fold].test])
    ]
    table = _predictions(plan, [fold], rows)
    metrics = {level: score_table(part) for level, part in table.groupby("level")}
    confusion = pd.DataFrame(
        metrics["utterance"]["confusion"],
        index=pd.Index(classes, name="label"),
        columns=[f"as {name}" for name in classes],
    )
    write_csv(folder / "predictions.csv", table)
    write_csv(folder / "confusion.csv", confusion.reset_index())
    write_json(folder / "metrics.json", metrics, DIGITS)
    header = plan.run.header | {"key": plan.key(model), "inputs": plan.inputs, "device": device}
    write_store(plan.outputs(model, fold), rows, header)


def write_results(plan: Plan) -> dict[str, dict[str, Any]]:
    """Replace the results of the models asked for, keep the others', and return their status."""
    folder = plan.run.results / "network"
    status = {model: _status(plan, model) for model in plan.run.study.network.models}
    recorded = read_json(folder / "status.json") if (folder / "status.json").exists() else {}
    # The settings are frozen, so an earlier complete result stands until a new one is complete.
    models = [m for m in status if status[m]["complete"] or not recorded.get(m, {}).get("complete")]
    for model in models:
        for path, listed in index_file(model, [ENTRIES[model]]).items():
            write_json(folder / path, listed)
    gates = []
    for model in (model for model in models if status[model]["complete"]):
        rows = [row for fold in plan.splits for row in read_store(plan.outputs(model, fold))]
        table = _predictions(plan, list(plan.splits), rows)
        write_csv(folder / "predictions" / f"{model}.csv", table)
        if VARIANTS[model].gate:
            gates += _gates(plan, model, table.truth[table.level == "utterance"].to_numpy(), rows)
    curves = [
        {"model": model, "fold": fold, **values}
        for model in models
        for fold in plan.splits
        for values in FoldFolder(plan.folder(model, fold)).progress()["rounds"]
    ]
    _replace_rows(folder / "curves.csv", models, pd.DataFrame(curves, columns=CURVE_COLUMNS))
    _replace_rows(folder / "gates.csv", models, pd.DataFrame(gates, columns=GATE_COLUMNS))
    write_json(folder / "status.json", recorded | {model: status[model] for model in models})
    return status


def _status(plan: Plan, model: str) -> dict[str, Any]:
    journals = {fold: FoldFolder(plan.folder(model, fold)) for fold in plan.splits}
    done = [header for fold in plan.splits if (header := read_header(plan.outputs(model, fold)))]
    return {
        "complete": len(done) == len(plan.splits),
        "folds_done": len(done),
        "folds": len(plan.splits),
        "steps": sum(journal.progress()["step"] for journal in journals.values()),
        "retries": [
            {"fold": fold, **retry}
            for fold, journal in journals.items()
            for retry in journal.retries()
        ],
        "schedule": plan.run.study.network.schedule(),
        "devices": sorted({header["device"] for header in done}),
        "synthetic": plan.run.dataset.synthetic,
    }


def _predictions(plan: Plan, folds: list[int], rows: list[dict[str, Any]]) -> pd.DataFrame:
    tested = np.concatenate([plan.splits[fold].test for fold in folds])
    probabilities, decision = (
        np.array([row[name] for row in rows]) for name in ("probabilities", "decision")
    )
    return with_speaker_rows(
        prediction_table(plan.cohort, plan.partition, "utterance", tested, probabilities, decision),
        plan.cohort,
    )


def _gates(
    plan: Plan, model: str, truth: np.ndarray, rows: list[dict[str, Any]]
) -> list[dict[Any, Any]]:
    """Each branch's mean weight over the held-out utterances of each class."""
    weights = pd.DataFrame([row["gates"] for row in rows], columns=list(VARIANTS[model].branches))
    means = weights.astype(float).groupby(truth).mean()
    labels = [plan.cohort.classes[rank] for rank in means.index]
    return means.assign(model=model, label=labels).to_dict("records")


def _replace_rows(path: Path, models: Sequence[str], table: pd.DataFrame) -> None:
    kept = read_csv(path) if path.exists() else table
    parts = [part for part in (kept[~kept.model.isin(models)], table) if len(part)]
    write_csv(path, pd.concat(parts).sort_values("model", kind="stable") if parts else table)
