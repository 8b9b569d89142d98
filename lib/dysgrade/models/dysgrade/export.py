"""model.json: the fitted `dysgrade` model and what is known about it, as plain numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.evaluation.agreement import main_metrics
from dysgrade.features.prompted.counting import is_connected
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.dysgrade.method import Dysgrade
from dysgrade.models.dysgrade.model_file import FeatureSettings, Model, Performance, Training
from dysgrade.models.dysgrade.nested import Regression
from dysgrade.models.dysgrade.ranges import Ranges, ranges_of, usual_scale
from dysgrade.models.dysgrade.stress import Tolerated
from dysgrade.models.dysgrade.training_region import TrainingRegion, block_of, fit_regions
from dysgrade.models.method import Data
from dysgrade.studies.languages import MANY_LANGUAGES
from dysgrade.studies.settings import TASKS


def exported_model(
    data: Data,
    grader: Grader,
    predictions: pd.DataFrame,
    folds: str,
    audit: Mapping[str, Any],
    tolerated: Tolerated,
) -> Model:
    """The model of all speakers. `predictions` are its procedure's, in the `folds` described."""
    study, dataset, method = data.study, data.dataset, Dysgrade(data)
    graded, held_out = (
        dataset.recordings[dataset.graded_rows],
        predictions.query("level == 'speaker'"),
    )
    shown, ranks = _shown(data, grader, method.features, held_out), dataset.speakers["rank"]

    def ranges(among: pd.Series) -> Ranges:
        return ranges_of(shown[among].groupby(dataset.people).head(1))  # a person counts once

    words = graded.text.str.split().str.len()
    connected = [is_connected(text, study.language) for text in graded.text if text]
    return Model(
        trained_on=Training(
            **study.model_dump(include={"title", "population", "citation"}),
            synthetic=dataset.synthetic,
            speakers=dataset.people[dataset.graded.index].nunique(),
            recordings=len(graded),
            median_speech_s=data.speech.seconds(data.read)[dataset.graded_rows].median(),
            median_words=words.median(),
            most_words=words.max(),
            connected_share=float(np.mean(connected)) if connected else None,
        ),
        features=_settings(data),
        revisions={name: each.revision for name, each in data.speech.checkpoints.items()},
        tasks=tuple(task for task in TASKS if task in set(graded.task)),
        labels=study.labels.model_copy(
            update={"classes": dataset.classes, "limits": dataset.score_limits}
        ),
        has_scores=dataset.has_scores,
        performance=Performance.model_validate(
            {"folds": folds, "metrics": main_metrics(held_out, study.seed)}
        ),
        findings=tuple(audit["findings"]),
        chance_p=audit["permutation_tests"][Dysgrade.entry.name]["p"],
        scale=_scale(data),
        stress=tuple(audit["stress"]),
        tolerated=tolerated,
        class_ranges=[ranges(ranks == rank) for rank in range(len(dataset.classes))],
        control_ranges=ranges(dataset.speakers.control),
        grader=grader,
        regions=_regions(method.regression, grader),
    )


def _scale(data: Data) -> tuple[float, float] | None:
    """The study's own scale, or else the first usual one that holds all of its scores."""
    if not data.dataset.has_scores:
        return 0, len(data.dataset.classes) - 1
    scores = np.concatenate([data.cohort.scores, data.cohort.recording_scores])
    return data.study.labels.scale or usual_scale(scores)


def _settings(data: Data) -> FeatureSettings:
    values = data.study.model_dump(include=set(FeatureSettings.model_fields))
    for encoder in values["encoders"]:
        checkpoint = data.speech.checkpoints[encoder["name"]]
        encoder["checkpoint"] = checkpoint.source  # never a path
        if checkpoint.is_whisper:  # so `assess` knows to ask it, whatever the language
            encoder["language"] = MANY_LANGUAGES
    return FeatureSettings(**values)


def _shown(
    data: Data, grader: Grader, features: pd.DataFrame, held_out: pd.DataFrame
) -> pd.DataFrame:
    """Every speaker's measures and score. No score comes from a fit that saw its speaker."""
    recordings, speakers = data.dataset.recordings, data.dataset.speakers
    shown = data.speech.speaker_measures(recordings, data.read)
    if data.speech.per_recording:
        features = features.groupby(recordings.speaker.to_numpy()).mean()
    controls = features[speakers.control[features.index]]
    scores = pd.Series(grader.score(controls), controls.index)
    visits = data.cohort.speakers[data.cohort.rows_of(held_out)]
    scores = pd.concat([held_out.score.groupby(visits).mean(), scores])
    return shown.reindex(speakers.index).assign(score=scores)


def _regions(regression: Regression, grader: Grader) -> dict[str, TrainingRegion]:
    speaker_of = (
        regression.cohort.speaker_of
        if regression.per_recording
        else np.arange(len(regression.features))
    )
    blocks = {
        *map(block_of, grader.columns),
        regression.first_block(regression.recipe.always_checked),
    }
    return fit_regions(regression.features, regression.cohort.person_of[speaker_of], blocks)
