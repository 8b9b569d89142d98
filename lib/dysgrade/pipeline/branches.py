"""AAF-Lite's branches as matrices, with one row per manifest row."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dysgrade.archive.files import read_json
from dysgrade.archive.keys import key_of
from dysgrade.archive.stores import read_store
from dysgrade.features import feature_set as sets
from dysgrade.features.design import matrix, recogniser_tables
from dysgrade.features.recognisers.columns import LAYER_GROUPS, ORIGINAL_SCORES
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load, require
from dysgrade.pipeline.steps import Step

# Each branch has one or more variants, which are read when called: branches["learned"]["late"]().
Branches = dict[str, dict[str, Callable[[], np.ndarray]]]


def raw_branches(run: Run) -> Branches:
    study, read = run.study, partial(load, run)
    branches: Branches = {}
    if scores := recogniser_tables(study, run.checkpoints, read):
        branches["recogniser"] = {n: t[list(ORIGINAL_SCORES)].to_numpy for n, t in scores.items()}
    if encoded := sets.first_encoded(study, run.checkpoints):
        branches["learned"] = {name: partial(matrix, read, encoded, name) for name in LAYER_GROUPS}
    if "tracks" in study.acoustics:
        tracks = sets.acoustics(study, "tracks")
        for name in ("segmental", "suprasegmental"):
            branches[name] = {"all": partial(matrix, read, tracks, f"{name}_functionals")}
    if run.extra_features is not None:
        branches["extra"] = {"all": partial(run.extra_features.to_numpy, float)}
    return branches


def reference_step(run: Run) -> Step:
    extra = None if run.extra_features is None else run.extra_features.to_csv()
    sources = ["features/reference.py", "features/design.py"]
    feature_sets = sets.of_study(run.study, run.checkpoints)
    names = [encoder.name for encoder in run.study.encoders]
    for feature_set in feature_sets:
        require(run, feature_set)
    return step(run, 5, "reference", feature_sets, sources, extra=key_of(extra), names=names)


def referenced_branches(run: Run) -> Branches:
    """Stage 5's version of the raw branches; none where the corpus allows no reference."""
    this = reference_step(run)
    this.require()
    if not read_json(run.results / "reference.json")["used"]:
        return {}

    def stored(name: str) -> np.ndarray:
        return read_store(this.store, [name])[0][name]

    return {
        branch: {variant: partial(stored, f"{branch}.{variant}") for variant in variants}
        for branch, variants in raw_branches(run).items()
    }
