"""Key a stage's work by its corpus, its feature sets and its code."""

from collections.abc import Sequence
from typing import Any

from dysgrade.archive.keys import code_key
from dysgrade.features.feature_set import FeatureSet
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import set_key
from dysgrade.pipeline.steps import Step


def step(
    run: Run,
    stage: int,
    name: str,
    sets: Sequence[FeatureSet] = (),
    sources: Sequence[str] = (),
    libraries: Sequence[str] = (),
    **inputs: Any,
) -> Step:
    """A step whose key covers the corpus, the feature sets, the stage's file and `sources`."""
    code = code_key([f"stages/{stage:02}_*.py", "stages/common/*.py", *sources], libraries)
    keys = [set_key(run, feature_set) for feature_set in sets]
    return Step(run, stage, name, {"corpus": run.corpus_key, "sets": keys, "code": code, **inputs})
