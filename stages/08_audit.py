"""Stage 8: ask whether the results can be believed, and export the model with the answer.

Plain properties of the recordings and the speakers go through the same folds as the models. One
that predicts the label is a confound. The models are tested against shuffled labels, against each
other in pairs, and with the confounds regressed out.
"""

import platform
from typing import Any

import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.archive.products import Products
from dysgrade.archive.provenance import installation_digest, provenance
from dysgrade.archive.stores import read_header
from dysgrade.corpora.dataset import group_of
from dysgrade.evaluation.index import predictions_digest, read_predictions
from dysgrade.models.audit import audit_models
from dysgrade.models.catalogue import methods_of
from dysgrade.models.dysgrade.export import exported_model
from dysgrade.models.dysgrade.method import Dysgrade, stored_grader
from dysgrade.models.method import Method
from dysgrade.pipeline.attempts import LISTED, OUTCOMES, attempts_step
from dysgrade.pipeline.inputs import data_of, manifest_step, reference_step, stored_folding
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step


def main(run: Run) -> None:
    methods = methods_of(run.study)
    earlier = [manifest_step(run), Step(run, 2, "speech"), attempts_step(run), reference_step(run)]
    Step(run, 8, "audit").update(
        audit_and_export,
        *methods,
        reads=run.speech.feature_sets,
        after=earlier + [Step(run, 6, method.entry.name) for method in methods],
        settings=predictions_digest(run.results / "network"),
    )
    source = " (synthetic speech)" * run.dataset.synthetic
    print(f"  Findings{source}:", *read_json(run.results / "audit.json")["findings"], sep="\n  - ")


def audit_and_export(run: Run, *methods: type[Method]) -> Products:
    data, folding = data_of(run, run.speech.feature_sets, with_reference=True), stored_folding(run)
    predictions = read_predictions(run.results) | read_predictions(run.results / "network")
    losses = losses_per_class(run)
    audit, baselines = audit_models(data, folding, methods, predictions, losses)
    files = {f"audit/{name}": content for name, content in baselines.items()}
    files |= {"audit.json": audit, "provenance.json": provenance_of(run)}
    if Dysgrade in methods:
        grader = stored_grader(Step(run, 6, Dysgrade.entry.name).rows())
        own = predictions[Dysgrade.entry]
        model = exported_model(data, grader, own, folding.description, audit["findings"])
        files["model.json"] = model.model_dump(mode="json")
    return Products(files)


def losses_per_class(run: Run) -> pd.DataFrame:
    """How many of each class's recordings were excluded, trimmed, abandoned or left out."""
    table = read_csv(run.results / "speech.csv").drop(columns="median_speech_s")
    takes = read_csv(run.results / LISTED)
    groups = takes.speaker.map(group_of(run.dataset.speakers))
    lost = {word.replace(" ", "_"): groups[takes.outcome == word] for word in OUTCOMES}
    for name, labels in {"excluded": run.dataset.exclusions.label, **lost}.items():
        table[name] = table.label.map(labels.value_counts()).fillna(0).astype(int)
    return table


def provenance_of(run: Run) -> dict[str, Any]:
    shards = run.shards.require(states).values() if (states := run.speech.states) else ()
    devices = {(read_header(path) or {})["device"] for path in shards}
    return provenance() | {
        "audited_predictions": predictions_digest(run.results),
        "audited_network": predictions_digest(run.results / "network"),
        "code_hash": installation_digest(),
        "device": ", ".join(sorted(devices)) or "cpu",
        "platform": f"{platform.system()} {platform.machine()}",
    }
