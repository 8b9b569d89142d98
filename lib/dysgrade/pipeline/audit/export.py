"""model.json: the fitted `dysgrade` model and what is known about it, as plain numbers."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.archive.stores import read_store
from dysgrade.evaluation.agreement import main_metrics
from dysgrade.features.catalogue import speaker_measures
from dysgrade.features.design import timing_table
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.dysgrade.method import problem_of
from dysgrade.models.dysgrade.model_file import FeatureSettings, Model, Performance, Training
from dysgrade.models.dysgrade.ranges import ranges_of
from dysgrade.models.dysgrade.training_region import Envelope, block_of, fit_envelopes
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load
from dysgrade.pipeline.speakers import graded_rows, has_scores
from dysgrade.pipeline.steps import Step
from dysgrade.studies.settings import TASKS

# Checked even where the grade does not use it: to three recogniser scores, noise is just
# very poor speech.
ALWAYS_CHECKED = {"prompts": "hidden", "vowels": "clinical"}


def exported_model(
    run: Run, fitted: Step, features: pd.DataFrame, audit: dict[str, Any]
) -> dict[str, Any]:
    study, graded = run.study, run.manifest[graded_rows(run)]
    grader = Grader(**json.loads(read_store(fitted.store)[0]["grader"]))
    held_out = read_csv(run.results / "predictions/dysgrade.csv").query("level == 'speaker'")
    shown, ranks = _shown(run, grader, features, held_out), run.speakers["rank"]
    timing = timing_table(study, run.manifest, partial(load, run))
    limits = run.limits if has_scores(run) else ()
    return Model(
        trained_on=Training(
            **study.model_dump(include={"title", "population", "citation"}),
            synthetic=run.synthetic,
            speakers=graded.speaker.nunique(),
            recordings=len(graded),
            median_speech_s=timing.speech_s[graded_rows(run)].median(),
        ),
        features=_settings(run),
        revisions={name: checkpoint.revision for name, checkpoint in run.checkpoints.items()},
        tasks=tuple(task for task in TASKS if task in set(graded.task)),
        labels=study.labels.model_copy(update={"classes": run.classes, "limits": limits}),
        has_scores=has_scores(run),
        performance=Performance.model_validate(
            {
                "folds": read_json(run.results / "corpus.json")["folds"],
                "metrics": main_metrics(held_out, study.seed),
            }
        ),
        findings=audit["findings"],
        class_ranges=[ranges_of(shown[ranks == rank]) for rank in range(len(run.classes))],
        control_ranges=ranges_of(shown[run.speakers.control]),
        grader=grader,
        envelopes=_envelopes(run, grader, features),
    ).model_dump(mode="json")


def _settings(run: Run) -> FeatureSettings:
    values = run.study.model_dump(include=set(FeatureSettings.model_fields))
    for encoder in values["encoders"]:
        encoder["checkpoint"] = run.checkpoints[encoder["name"]].source  # never a path
    return FeatureSettings(**values)


def _shown(
    run: Run, grader: Grader, features: pd.DataFrame, held_out: pd.DataFrame
) -> pd.DataFrame:
    """Every speaker's measures and score. No score comes from a fit that saw its speaker."""
    shown = speaker_measures(run.study, run.checkpoints, run.manifest, partial(load, run))
    if run.study.speech == "prompts":
        features = features.groupby(run.manifest.speaker.to_numpy()).mean()
    controls = features[run.speakers.control[features.index]]
    scores = pd.Series(grader.score(controls), controls.index)
    scores = pd.concat([held_out.groupby("speaker").score.mean(), scores])
    return shown.reindex(run.speakers.index).assign(score=scores)


def _envelopes(run: Run, grader: Grader, features: pd.DataFrame) -> dict[str, Envelope]:
    problem = problem_of(run, features)
    owner = problem.cohort.owner if problem.per_recording else np.arange(len(problem.features))
    blocks = {*map(block_of, grader.columns), ALWAYS_CHECKED[run.study.speech]}
    return fit_envelopes(problem.features, owner, blocks)
