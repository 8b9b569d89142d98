"""AAF-Lite's branches as matrices, with one row per manifest row."""

import numpy as np
import pandas as pd

from dysgrade.archive.keys import key_of
from dysgrade.archive.run import Run
from dysgrade.archive.steps import Step
from dysgrade.archive.stores import read_store
from dysgrade.features import sets
from dysgrade.features.names import LAYER_GROUPS, ORIGINAL_SCORES, RECOGNISER_MEASURES

from .shared import load, step

# Each branch has one or more variants: Branches["learned"]["late"].
Branches = dict[str, dict[str, np.ndarray]]


def recogniser_scores(run: Run) -> dict[str, pd.DataFrame]:
    """By encoder, for the encoders that gave any."""
    tables = {
        name: pd.DataFrame(load(run, recogniser, RECOGNISER_MEASURES))
        for name, recogniser in sets.recognisers(run.study, run.checkpoints).items()
    }
    return {name: table for name, table in tables.items() if table.exact.notna().any()}


def raw_branches(run: Run) -> Branches:
    study, branches = run.study, {}
    if scores := recogniser_scores(run):
        branches["recogniser"] = {n: t[list(ORIGINAL_SCORES)].to_numpy() for n, t in scores.items()}
    if encoded := sets.first_encoded(study, run.checkpoints):
        rows = load(run, encoded, LAYER_GROUPS)
        branches["learned"] = {name: np.stack([row[name] for row in rows]) for name in LAYER_GROUPS}
    if "tracks" in study.acoustics:
        for name in ("segmental", "suprasegmental"):
            rows = load(run, sets.acoustics(study, "tracks"), [f"{name}_functionals"])
            branches[name] = {"all": np.stack([row[f"{name}_functionals"] for row in rows])}
    if run.extra_features is not None:
        branches["extra"] = {"all": run.extra_features.to_numpy(float)}
    return branches


def reference_step(run: Run) -> Step:
    extra = None if run.extra_features is None else run.extra_features.to_csv()
    sources = ["features/reference.py", "stages/branches.py"]
    feature_sets = sets.of_study(run.study, run.checkpoints)
    names = [encoder.name for encoder in run.study.encoders]
    return step(run, 5, "reference", feature_sets, sources, extra=key_of(extra), names=names)


def referenced_branches(run: Run, raw: Branches) -> Branches | None:
    """Stage 5's version of the raw branches, or None where the corpus allows no reference."""
    this = reference_step(run)
    this.require()
    rows = read_store(this.store)
    if not rows:
        return None
    return {b: {v: rows[0][f"{b}.{v}"] for v in variants} for b, variants in raw.items()}
