"""Stage 6: held-out predictions of every frozen-feature model, and the final fits."""

from importlib import import_module

import numpy as np

from dysgrade.archive.keys import key_of, modules_used_by
from dysgrade.evaluation.predictions import prediction_table, with_speaker_rows
from dysgrade.models.old_tables import Tables
from dysgrade.pipeline.branches import reference_step
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.speakers import cohort, protocols
from dysgrade.pipeline.steps import Files, Step

# Each model's function in stages/models/, and the estimator's file. A finished one imports neither.
MODELS = {
    "session_nested": ("aaf_lite.session_nested", "session"),
    "session_fixed": ("aaf_lite.session_fixed", "session"),
    "fusion": ("aaf_lite.fusion_models", "fusion"),
    "corpus_features": ("aaf_lite.corpus_features", "fusion"),
    "hyb_dysnet": ("hyb_dysnet.hyb_dysnet", "hyb_dysnet"),
    "two_ridge": ("own_model.two_ridge", "linear"),
    "dysgrade": ("own_model.dysgrade", "linear"),
}
LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "imbalanced-learn",
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
)


def main(run: Run) -> None:
    steps = plan(run)
    step(run, 6, "majority", sources=["evaluation/predictions.py"]).update(lambda: majority(run))
    for name, this in steps.items():
        if not this.is_current():
            module, function = MODELS[name][0].split(".")
            this.save(getattr(import_module(f"{__package__}.models.{module}"), function)(run))


def plan(run: Run) -> dict[str, Step]:
    """One step per model, so that a change to one refits no other."""
    reference, study = reference_step(run), run.study
    reference.require()
    published = None if run.corpus_features is None else run.corpus_features.to_csv()
    steps: dict[str, Step] = {}
    for name in study.models:
        function, estimator = MODELS[name]
        sources = [
            f"stages/models/{function.partition('.')[0]}.py",
            "stages/models/tables.py",
            *modules_used_by(f"models/{estimator}.py"),
            *modules_used_by("features/design.py"),
            *modules_used_by("evaluation/prompt_curve.py"),
            *modules_used_by("evaluation/predictions.py"),
        ]
        settings = study.model_dump(mode="json", include={"seed", "folds", "language", name})
        inputs = {"reference": reference.key, "limits": run.limits, "published": key_of(published)}
        steps[name] = step(run, 6, name, (), sources, LIBRARIES, settings=settings, **inputs)
    return steps


def majority(run: Run) -> Files:
    """The corpus's commonest class for everyone.

    Refitted per fold it would never be the held-out speaker's class in a balanced corpus.
    """
    people, tables = cohort(run), Tables()
    certain = np.eye(len(people.classes))[np.bincount(people.truth).argmax()]
    for suffix, partition in protocols(run, repeats=1):
        rows = np.flatnonzero(np.isin(people.owner, partition.tested_speakers))
        probabilities = np.tile(certain, (len(rows), 1))
        table = prediction_table(people, partition, "utterance", rows, probabilities)
        tables.predict(f"majority{suffix}", with_speaker_rows(table, people))
    return tables.files()
