"""AAF-Lite's branches as matrices, with a row per recording."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dysgrade.features.feature_set import FeatureSet, matrix
from dysgrade.features.recognisers.columns import LAYER_GROUPS, ORIGINAL_SCORES
from dysgrade.features.speech import Speech
from dysgrade.models.method import Data, Skipped

# Each branch has one or more variants, which are read when called: branches["learned"]["late"]().
Branches = dict[str, dict[str, Callable[[], np.ndarray]]]


def refuse_whisper_alone(speech: Speech) -> None:
    """AAF-Lite stays as published, so Whisper never takes the place of its encoder."""
    if speech.study.encoders and not speech.without_whisper.study.encoders:
        raise Skipped("AAF-Lite needs a CTC recogniser, and the study has only Whisper")


def branch_inputs(speech: Speech) -> list[FeatureSet]:
    """The feature sets that `raw_branches` reads."""
    speech = speech.without_whisper
    tracks = speech.acoustics_among("tracks").values()
    return [*tracks, *filter(None, [speech.states]), *speech.recognisers.values()]


def raw_branches(data: Data) -> Branches:
    """The branches that the study has the features for."""
    speech, read = data.speech.without_whisper, data.read
    branches: Branches = {}
    if scores := speech.recogniser_scores(read):
        branches["recogniser"] = {n: t[list(ORIGINAL_SCORES)].to_numpy for n, t in scores.items()}
    if states := speech.states:
        branches["learned"] = {name: partial(matrix, read, states, name) for name in LAYER_GROUPS}
    for tracks in speech.acoustics_among("tracks").values():
        for name in ("segmental", "suprasegmental"):
            branches[name] = {"all": partial(matrix, read, tracks, f"{name}_functionals")}
    if data.extra_features is not None:
        branches["extra"] = {"all": partial(data.extra_features.to_numpy, float)}
    return branches


def referenced_branches(data: Data) -> Branches:
    """Stage 5's version of the raw branches; none where the corpus allows no reference."""
    if (stored := data.reference) is None:
        return {}
    return {
        branch: {variant: partial(stored, f"{branch}.{variant}") for variant in variants}
        for branch, variants in raw_branches(data).items()
    }
