"""This project's own model on a run's features, and the two-ridge baseline."""

import json
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from dysgrade.archive.parallel import run_jobs
from dysgrade.evaluation.prompt_curve import prompt_curve
from dysgrade.features.design import design, two_ridge_design
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import OWN, TWO_RIDGE
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.old_tables import Tables, submission
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load
from dysgrade.pipeline.speakers import (
    challenge_speakers,
    cohort,
    graded_rows,
    has_scores,
    protocols,
)
from dysgrade.pipeline.steps import STORED, Files


def features_of(run: Run) -> pd.DataFrame:
    return design(run.study, run.checkpoints, run.manifest, partial(load, run))


def problem_of(run: Run, features: pd.DataFrame, baseline: bool = False) -> nested.Problem:
    people, prompted = cohort(run), run.study.speech == "prompts"
    return nested.Problem(
        people,
        features[graded_rows(run)] if prompted else features.loc[people.speakers],
        prompted,
        TWO_RIDGE if baseline else OWN[run.study.speech],
        run.limits if has_scores(run) else (),
    )


def dysgrade(run: Run) -> Files:
    features, tables = features_of(run), Tables()
    problem = problem_of(run, features)
    graders = _cross_validate(run, "dysgrade", problem, tables)
    final = nested.fit_all(problem, run.partitions[0])
    files = tables.files() | {STORED: [{"grader": json.dumps(asdict(final))}]}
    if problem.per_recording:
        decide = {fold: grader.decide for fold, grader in graders.items()}
        prompts = run.manifest.set_index("recording").prompt
        predictions = files["predictions/dysgrade.csv"]
        files["prompt_curve.csv"] = prompt_curve(predictions, prompts, decide, run.study.seed)
    elif speakers := challenge_speakers(run):
        grades = final.predict(features.loc[speakers], np.ones(len(speakers)))
        files |= submission(run, "submission", speakers, grades.decision.tolist())
    return files


def two_ridge(run: Run) -> Files:
    features = two_ridge_design(run.study, run.checkpoints, run.manifest, partial(load, run))
    tables = Tables()
    _cross_validate(run, "two_ridge", problem_of(run, features, baseline=True), tables)
    return tables.files()


def _cross_validate(
    run: Run, name: str, problem: nested.Problem, tables: Tables
) -> dict[int, Grader]:
    """Returns the models of the first repeat's folds."""
    plans = protocols(run)
    jobs = [(problem, partition) for _, partition in plans]
    found = run_jobs(nested.cross_validate, jobs, run.workers, name)
    for (suffix, partition), (table, graders) in zip(plans, found, strict=True):
        tables.predict(name + suffix, table)
        for fold, grader in graders.items():
            tables.choose(name + suffix, partition, fold, candidate=grader.candidate)
    return found[0][1]
