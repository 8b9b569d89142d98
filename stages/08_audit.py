"""Stage 8: baselines, confound checks, permutation and paired tests; then model.json."""

import platform
from typing import Any

from dysgrade.archive.files import read_json
from dysgrade.archive.keys import code_key, predictions_key, provenance
from dysgrade.archive.stores import read_header
from dysgrade.cli.running import stage
from dysgrade.features import feature_set
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import require
from dysgrade.pipeline.steps import Files, Step

ROOMS = ("archive", "corpora", "evaluation", "features", "models", "studies")
SOURCES = (
    "stages/audit/*.py",
    "evaluation/*.py",
    "models/*.py",
    "features/shown.py",
)


def main(run: Run) -> None:
    models = stage(6).plan(run)
    for earlier in (stage(2).plan(run), *models.values()):
        earlier.require()
    inputs = {name: model.key for name, model in models.items()} | {"1": stage(1).plan(run).key}
    inputs["network"] = predictions_key(run.results / "network")
    settings = run.study.audit.model_dump()
    step(run, 8, "audit", (), SOURCES, inputs=inputs, settings=settings).update(
        lambda: audit_and_export(run, models)
    )
    source = " (synthetic speech)" * run.synthetic
    print(f"  Findings{source}:", *read_json(run.results / "audit.json")["findings"], sep="\n  - ")


def audit_and_export(run: Run, models: dict[str, Step]) -> Files:
    from dysgrade.models.dysgrade.method import features_of
    from dysgrade.pipeline.audit.checks import audit_run
    from dysgrade.pipeline.audit.export import exported_model

    features = features_of(run) if "dysgrade" in models else None
    audit, baselines = audit_run(run, features)
    files = {f"audit/predictions/{name}.csv": table for name, table in baselines.items()}
    files |= {"audit.json": audit, "provenance.json": provenance_of(run)}
    if features is not None:
        files["model.json"] = exported_model(run, models["dysgrade"], features, audit)
    return files


def provenance_of(run: Run) -> dict[str, Any]:
    encoded = feature_set.first_encoded(run.study, run.checkpoints)
    shards = require(run, encoded).values() if encoded else ()
    devices = {(read_header(path) or {})["device"] for path in shards}
    return provenance() | {
        "audited_predictions": predictions_key(run.results),
        "code_hash": code_key(["stages/**/*.py", "*.py", *(f"{room}/**/*.py" for room in ROOMS)]),
        "device": ", ".join(sorted(devices)) or "cpu",
        "platform": f"{platform.system()} {platform.machine()}",
    }
