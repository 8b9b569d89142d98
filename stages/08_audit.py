"""Stage 8: ask whether the results can be believed, and export the model with the answer.

Plain properties of the recordings and the speakers go through the same folds as the models. One
that predicts the label is a confound. The models are tested against shuffled labels, against each
other in pairs, and with the confounds regressed out. Degraded copies show how far held-out scores
move in poor conditions, and so which conditions the exported model may grade in.
"""

import platform
from typing import Any

import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.archive.products import Products
from dysgrade.archive.provenance import installation_digest, provenance
from dysgrade.archive.safekeeping.checksums import record_checksums
from dysgrade.archive.stores import read_header
from dysgrade.assess.norms.references import ranges_table
from dysgrade.corpora.dataset import group_of
from dysgrade.evaluation.index import predictions_digest, read_predictions
from dysgrade.models.audit import audit_models
from dysgrade.models.catalogue import methods_of
from dysgrade.models.dysgrade import stress
from dysgrade.models.dysgrade.export import exported_model
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.dysgrade.method import Dysgrade, held_out_graders, stored_grader
from dysgrade.models.method import Method
from dysgrade.pipeline.attempts import LISTED, OUTCOMES, attempts_step, stored_attempts
from dysgrade.pipeline.copies import DegradedTakes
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
    record_checksums(run.results, run.stores)
    source = " (synthetic speech)" * run.dataset.synthetic
    print(f"  Findings{source}:", *read_json(run.results / "audit.json")["findings"], sep="\n  - ")


def audit_and_export(run: Run, *methods: type[Method]) -> Products:
    data, folding = data_of(run, run.speech.feature_sets, with_reference=True), stored_folding(run)
    predictions = read_predictions(run.results) | read_predictions(run.results / "network")
    losses = losses_per_class(run)
    audit, baselines = audit_models(data, folding, methods, predictions, losses)
    files = {f"audit/{name}": content for name, content in baselines.items()}
    files["ranges.csv"] = ranges_table(data)
    audit["stress"] = []
    if Dysgrade in methods:
        fits, own = Step(run, 6, Dysgrade.entry.name).rows(), predictions[Dysgrade.entry]
        graders = held_out_graders(fits, data.cohort.speakers, folding.repeats[0])
        moved, limits = under_stress(run, graders, own)
        audit["stress"] = [each.model_dump() for each in moved]
        audit["findings"] += [stress.finding(moved)] if moved else []
        model = exported_model(data, stored_grader(fits), own, folding.description, audit, limits)
        files["model.json"] = model.model_dump(mode="json")
    return Products(files | {"audit.json": audit, "provenance.json": provenance_of(run)})


def under_stress(
    run: Run, graders: dict[str, Grader], held_out: pd.DataFrame
) -> tuple[list[stress.Moved], stress.Tolerated]:
    """How far each condition moves the held-out scores, and the limits that follow."""
    takes = DegradedTakes(stored_attempts(run))
    if (copies := takes.copies()) and (moved := stress.stress_test(copies, graders, held_out)):
        return moved, stress.tolerated(moved, takes.conditions(), run.speech.shows_echo)
    return [], stress.Tolerated()


def losses_per_class(run: Run) -> pd.DataFrame:
    """How many of each class's recordings were excluded, trimmed, abandoned or left out."""
    table = read_csv(run.results / "speech.csv").drop(columns="median_speech_s")
    takes = read_csv(run.results / LISTED)
    visits = run.dataset.recordings.set_index("recording").speaker
    groups = takes.recording.map(visits).map(group_of(run.dataset.speakers))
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
        "hub_revisions": {
            name: each.folder.name
            for name, each in run.speech.checkpoints.items()
            if each.folder.parent.name == "snapshots"
        },
        "platform": f"{platform.system()} {platform.machine()}",
    }
