"""The columns that the `dysgrade` model reads, built alike for a study and for a new speaker.

A column is named "block:group.name". A penalty applies to a block, and a group goes missing as one.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from dysgrade.audio.clip import Row
from dysgrade.features import feature_set as sets
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.prompted.timing import timing
from dysgrade.features.recognisers.columns import ORIGINAL_SCORES, RECOGNISER_MEASURES
from dysgrade.features.voice.profile import speaker_profile
from dysgrade.studies.settings import Study

# Gives a feature set's rows, one per recording, with at least the named columns.
Reader = Callable[[sets.FeatureSet, Sequence[str] | None], list[Row]]
Checkpoints = Mapping[str, Checkpoint]

CORE_SCORES = ["posterior", "sounds_right", "cer"]
SKEWED_COUNTS = ["cer", "substitutions", "deletions", "insertions"]
SKEWED_LIKELIHOODS = ["nll_char", "nll_frame"]


def design(
    study: Study, checkpoints: Checkpoints, recordings: pd.DataFrame, read: Reader
) -> pd.DataFrame:
    """A row per recording for prompts; for vowels a row per speaker, in sorted order."""
    build = _prompts if study.speech == "prompts" else _vowels
    return build(study, checkpoints, recordings.reset_index(drop=True), read)


def two_ridge_design(
    study: Study, checkpoints: Checkpoints, recordings: pd.DataFrame, read: Reader
) -> pd.DataFrame:
    scores = recogniser_tables(study, checkpoints, read)
    blocks = [
        table[list(ORIGINAL_SCORES)].add_prefix(f"scores:{n}.") for n, table in scores.items()
    ]
    tempo = timing_table(study, recordings, read, checkpoints)
    blocks.append(tempo[["speaking_rate"]].add_prefix("scores:"))
    return pd.concat([*blocks, *_hidden(study, checkpoints, read, ["all"])], axis=1)


def recogniser_tables(
    study: Study, checkpoints: Checkpoints, read: Reader
) -> dict[str, pd.DataFrame]:
    """By encoder, for the encoders that gave any scores."""
    tables = {
        name: pd.DataFrame(read(recogniser, RECOGNISER_MEASURES), columns=RECOGNISER_MEASURES)
        for name, recogniser in sets.recognisers(study, checkpoints).items()
    }
    return {name: table for name, table in tables.items() if table.exact.notna().any()}


def timing_table(
    study: Study, recordings: pd.DataFrame, read: Reader, checkpoints: Checkpoints | None = None
) -> pd.DataFrame:
    """A row per recording. Given checkpoints, rates follow the first recogniser's reading."""
    chosen = [""] * len(recordings)
    for recogniser in sets.recognisers(study, checkpoints).values() if checkpoints else ():
        rows = read(recogniser, ["prompt"])
        chosen = [reading or row["prompt"] for reading, row in zip(chosen, rows, strict=True)]
    said = zip(recordings.text, read(sets.speech(study), None), chosen, strict=True)
    return pd.DataFrame([timing(text, speech, study.language, way) for text, speech, way in said])


def profile_table(study: Study, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """The clinical measures, a row per speaker."""
    rows = read(sets.acoustics(study, "voice"), None)
    profiles = {
        speaker: speaker_profile([rows[i] for i in own], recordings.task.iloc[own].tolist())
        for speaker, own in sorted(recordings.groupby("speaker").indices.items())
    }
    return pd.DataFrame(list(profiles.values()), list(profiles)).sort_index(axis=1)


def matrix(read: Reader, feature_set: sets.FeatureSet, column: str) -> np.ndarray:
    return np.stack([row[column] for row in read(feature_set, [column])])


def _prompts(
    study: Study, checkpoints: Checkpoints, recordings: pd.DataFrame, read: Reader
) -> pd.DataFrame:
    core, measures = [], []
    for name, scores in recogniser_tables(study, checkpoints, read).items():
        # Listeners' ratings level off where these grow without bound.
        scores[SKEWED_COUNTS] = np.sqrt(scores[SKEWED_COUNTS])
        scores[SKEWED_LIKELIHOODS] = np.log1p(scores[SKEWED_LIKELIHOODS])
        core.append(scores[CORE_SCORES].add_prefix(f"core:{name}."))
        measures.append(scores.drop(columns=CORE_SCORES).add_prefix(f"measures:{name}."))
    tempo = timing_table(study, recordings, read, checkpoints).drop(columns="speech_s")
    rates = ["speaking_rate", "articulation_rate"]
    tempo[rates] = np.log(tempo[rates])
    hidden = _hidden(study, checkpoints, read, ["middle", "late"])
    return pd.concat([*core, *measures, tempo.add_prefix("measures:timing."), *hidden], axis=1)


def _vowels(
    study: Study, checkpoints: Checkpoints, recordings: pd.DataFrame, read: Reader
) -> pd.DataFrame:
    blocks = []
    if "voice" in study.acoustics:
        blocks.append(profile_table(study, recordings, read).add_prefix("clinical:"))
    streams: dict[str, np.ndarray] = {
        name: matrix(read, sets.acoustics(study, name), "values")
        for name in ("egemaps", "spectral")
        if name in study.acoustics
    }
    if encoded := sets.first_encoded(study, checkpoints):
        streams["hidden"] = matrix(read, encoded, "early")  # later layers stand for letters
    for name, values in streams.items():
        means = (
            pd.DataFrame(values, dtype=float).groupby([recordings.task, recordings.speaker]).mean()
        )
        tasks = sorted(set(recordings.task))
        blocks += [means.loc[task].add_prefix(f"{name}:{task}.") for task in tasks]
    return pd.concat(blocks, axis=1).sort_index()


def _hidden(
    study: Study, checkpoints: Checkpoints, read: Reader, groups: Sequence[str]
) -> list[pd.DataFrame]:
    encoded = sets.first_encoded(study, checkpoints)
    if encoded is None:
        return []
    return [pd.DataFrame(matrix(read, encoded, g)).add_prefix(f"hidden:{g}.") for g in groups]
