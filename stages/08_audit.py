"""Stage 8: baselines, confound checks, permutation and paired tests; then model.json."""

import platform
from typing import Any

from dysgrade.archive.files import read_json
from dysgrade.archive.keys import code_key, predictions_key, provenance
from dysgrade.archive.run import Run
from dysgrade.archive.steps import Files, Step
from dysgrade.archive.stores import read_header
from dysgrade.features import sets

from .common.shards import require
from .common.steps import step
from .driver.running import stage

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
    from .audit.checks import audit_run
    from .audit.export import exported_model
    from .models.own_model import features_of

    features = features_of(run) if "dysgrade" in models else None
    audit, baselines = audit_run(run, features)
    files = {f"audit/predictions/{name}.csv": table for name, table in baselines.items()}
    files |= {"audit.json": audit, "provenance.json": provenance_of(run)}
    if features is not None:
        files["model.json"] = exported_model(run, models["dysgrade"], features, audit)
    return files


def provenance_of(run: Run) -> dict[str, Any]:
    encoded = sets.first_encoded(run.study, run.checkpoints)
    shards = require(run, encoded).values() if encoded else ()
    devices = {(read_header(path) or {})["device"] for path in shards}
    return provenance() | {
        "audited_predictions": predictions_key(run.results),
        "code_hash": code_key(["stages/**/*.py", "*.py", *(f"{room}/**/*.py" for room in ROOMS)]),
        "device": ", ".join(sorted(devices)) or "cpu",
        "platform": f"{platform.system()} {platform.machine()}",
    }
