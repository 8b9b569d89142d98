"""A visit's grade, or the reason that there is none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.assess.kinds.catalogue import ASSESSED_KINDS
from dysgrade.assess.kinds.kind import Kind, named
from dysgrade.assess.records import Grade, Take, Verdict
from dysgrade.evaluation.audit import ALPHA
from dysgrade.features.outcome import MOSTLY_ABANDONED
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.models.dysgrade.training_region import TrainingRegion

# Speech is far outside when its distance exceeds the training data's median by this many times
# the step to their 95th percentile, and is at least this multiple of that median.
STEPS, LEAST_MULTIPLE = 3.0, 1.5
NOT_BEYOND_CHANCE = re.compile(
    "dysgrade (is not shown to do better than|cannot be tested against) chance"
)


def unfit_takes(model: Model | None, language: str, takes: Sequence[Take]) -> str:
    """Why none of a visit's takes can be put to the model, or ""."""
    tasks = {take.recording.task for take in takes if not take.reason}
    if not tasks:
        causes = sorted({take.reason.partition(":")[0] for take in takes}) or ["missing"]
        return f"no usable recording ({', '.join(causes)})"
    if model is None:
        return "no model was given"
    if language != model.features.language:
        return f"the speech is in '{language}' and the model knows '{model.features.language}'"
    if tasks.isdisjoint(graded := ASSESSED_KINDS[model.features.speech].graded_tasks(model)):
        given = named(sorted(tasks))
        return f"the model grades {named(graded)}, and the usable recordings are of {given}"
    return ""


def judge(
    model: Model, kind: Kind[Any], features: pd.DataFrame, takes: Sequence[Take]
) -> tuple[Verdict, list[Take]]:
    """The verdict on one visit, and its takes with any distance and score of their own.

    `features` are the design of these takes. Those of a form that the model does not know get
    no score, and count in none.
    """
    forms = [kind.untrained_form(model, take) for take in takes]
    if not (form := max(forms)):
        return _judge_known(model, kind, features, takes)
    cause = f"the model was not trained on {form}"
    if all(forms):
        return Verdict(reason=f"{cause}, and the visit has no other prompts"), list(takes)
    known = [not each for each in forms]
    verdict, judged = _judge_known(model, kind, features[known], list(compress(takes, known)))
    note = f"The grade rests on {sum(known)} of {len(takes)} takes, since {cause}."
    notes = (note,) * bool(verdict.grade.name) + verdict.notes
    return replace(verdict, notes=notes), [*judged, *compress(takes, forms)]


def chance_level(model: Model) -> str:
    """Why the model may grade nobody, or "". A file without `chance_p` says it in its findings."""
    p = model.chance_p
    doubted = any(map(NOT_BEYOND_CHANCE.match, model.findings)) if p is None else p > ALPHA
    return "the model's own audit cannot tell it from chance" if doubted else ""


def strangeness(model: Model, features: pd.DataFrame) -> np.ndarray:
    """Each row's distance as a share of the limit, in the block where that is largest."""
    shares = [each.distances(features) / _limit(each) for each in model.regions.values()]
    return np.fmax.reduce([np.zeros(len(features)), *shares])


def _judge_known(
    model: Model, kind: Kind[Any], features: pd.DataFrame, takes: Sequence[Take]
) -> tuple[Verdict, list[Take]]:
    graded = [take for take in takes if take.recording.task in kind.graded_tasks(model)]
    if reason := kind.refusal(model, graded) or _past_tolerance(model, graded):
        return Verdict(reason=reason), list(takes)
    scores = model.grader.score(features)
    if not len(rows := kind.graded_rows(model, takes, scores)):
        return Verdict(reason=MOSTLY_ABANDONED), list(takes)
    distances = strangeness(model, features) / kind.lenience(model, graded)
    placed = kind.with_distances(takes, distances)
    if (distance := np.median(distances[rows])) > 1:
        reason = (
            f"the speech lies far outside what the model was trained on ({distance:.2f} times "
            "its limit); check the task, the recording and the kind of speaker"
        )
        return Verdict(reason=reason), placed
    scored = kind.with_scores(placed, scores)
    finished = [take for take in graded if not take.outcome.abandoned]
    notes = (*_wider_interval(model, finished), *kind.notes(model, graded))
    grade = _grade(model, features.iloc[rows], len(rows) - len(graded) + len(finished))
    if reason := chance_level(model):
        return Verdict(Grade("", grade.score, grade.low, grade.high), reason), scored
    return Verdict(grade, notes=notes), scored


def _past_tolerance(model: Model, takes: Sequence[Take]) -> str:
    rows = [{"snr_db": t.snr_db, "decay_db": t.decay_db, "bandwidth_hz": t.band_hz} for t in takes]
    return model.tolerated.fault(pd.DataFrame(rows))


def _limit(region: TrainingRegion) -> float:
    typical = max(region.typical, 1.0)  # what standardised values give, unless some are constant
    return max(region.typical + STEPS * (region.high - region.typical), LEAST_MULTIPLE * typical)


def _grade(model: Model, features: pd.DataFrame, finished: int) -> Grade:
    grades = model.grader.predict(features.mean().to_frame().T, np.array([finished]))
    classes = model.labels.classes
    ends = model.grader.decide(np.concatenate([grades.low, grades.high]))
    return Grade(
        name=classes[grades.decision[0]],
        score=grades.score[0],
        low=grades.low[0],
        high=grades.high[0],
        probabilities=dict(zip(classes, grades.probabilities[0], strict=True)),
        classes=classes[ends.min() : ends.max() + 1],
    )


def _wider_interval(model: Model, takes: Sequence[Take]) -> Iterator[str]:
    usual, done = model.grader.usual_recordings, {take.recording.task for take in takes}
    if missing := [task for task in model.tasks if task not in done]:
        yield f"The interval is wider for lack of {named(missing)}."
    if (count := sum(take.parts for take in takes)) < usual:
        yield f"The interval is wider, with {count} of the usual {usual:.0f} recordings."
