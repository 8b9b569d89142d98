"""A new speaker's grade, or the reason that there is none."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.models.dysgrade.grader import groups_of
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.models.dysgrade.training_region import TrainingRegion

# Speech is far outside when its distance exceeds the training data's median by this many times
# the step to their 95th percentile, and is at least this multiple of that median.
STEPS, LEAST_MULTIPLE = 3.0, 1.5
# Means over fewer frames scatter more, so a short recording's limit grows, up to this factor.
MOST_LENIENCE = 2.0
OTHER_LENGTH = 3.0  # a factor, either way


@dataclass(frozen=True)
class Verdict:
    grade: dict[str, Any] = field(default_factory=dict)  # empty when there is a reason
    reason: str = ""
    notes: tuple[str, ...] = ()


def unfit_speech(model: Model, language: str, tasks: Collection[str]) -> str:
    """Why none of a speaker's recordings suits the model, or ''. A prompt's task is ''."""
    if language != model.features.language:
        return f"the speech is in '{language}' and the model knows '{model.features.language}'"
    if set(tasks).isdisjoint(model.tasks or [""]):
        known, given = (_named(each) for each in (model.tasks or [""], sorted(set(tasks))))
        return f"the model grades {known}, and the usable recordings are of {given}"
    return ""


def judge(model: Model, features: pd.DataFrame, recordings: Sequence[dict[str, Any]]) -> Verdict:
    """`features` are one speaker's: a row for each of the `recordings`, or one for their vowels.

    A prompted recording is given its own `distance` and `score`.
    """
    prompted = model.features.speech == "prompts"
    own = [row for row in recordings if prompted or row["task"] in model.tasks]
    if not any(row["voiced"] for row in own):
        return Verdict(reason=f"no {'speech' if prompted else 'voice'} was found")
    recognisers = {encoder.name for encoder in model.features.encoders}
    needs_scores = prompted and not recognisers.isdisjoint(groups_of(model.grader.columns))
    if needs_scores and all(row["unscored"] for row in own):
        return Verdict(reason=own[0]["unscored"])
    distances = strangeness(model, features)
    if prompted:
        distances /= np.sqrt(_shortness(model, own)).clip(1, MOST_LENIENCE)
        for row, share in zip(own, distances, strict=True):
            row["distance"] = share
            row["flags"] += ["unlike the training speech"] * bool(share > 1)
    if (distance := np.median(distances)) > 1:
        reason = (
            f"the speech lies far outside what the model was trained on ({distance:.2f} times "
            "its limit); check the task, the recording and the kind of speaker"
        )
        return Verdict(reason=reason)
    if prompted:
        for row, score in zip(own, model.grader.score(features), strict=True):
            row["score"] = score
    return Verdict(_grade(model, features), notes=tuple(_notes(model, own)))


def _grade(model: Model, features: pd.DataFrame) -> dict[str, Any]:
    grades = model.grader.predict(features.mean().to_frame().T, np.array([len(features)]))
    classes = model.labels.classes
    return {
        "grade": classes[grades.decision[0]],
        "score": grades.score[0],
        "score_low": grades.low[0],
        "score_high": grades.high[0],
        **{f"p_{name}": p for name, p in zip(classes, grades.probabilities[0], strict=True)},
    }


def strangeness(model: Model, features: pd.DataFrame) -> np.ndarray:
    """Each row's distance as a share of the limit, in the block where that is largest."""
    shares = [each.distances(features) / _limit(each) for each in model.envelopes.values()]
    return np.fmax.reduce([np.zeros(len(features)), *shares])


def _limit(region: TrainingRegion) -> float:
    typical = max(region.typical, 1.0)  # what standardised values give, unless some are constant
    return max(region.typical + STEPS * (region.high - region.typical), LEAST_MULTIPLE * typical)


def _shortness(model: Model, recordings: Sequence[dict[str, Any]]) -> np.ndarray:
    seconds = [row["speech_end_s"] - row["speech_start_s"] for row in recordings]
    return model.trained_on.median_speech_s / np.array(seconds)


def _notes(model: Model, recordings: Sequence[dict[str, Any]]) -> Iterator[str]:
    usual, done = model.grader.usual_recordings, {row["task"] for row in recordings}
    if missing := [task for task in model.tasks if task not in done]:
        yield f"The interval is wider for lack of {_named(missing)}."
    if len(recordings) < usual:
        yield f"The interval is wider, with {len(recordings)} of the usual {usual:.0f} recordings."
    shortness = np.median(_shortness(model, recordings))
    if not model.tasks and max(shortness, 1 / shortness) > OTHER_LENGTH:
        yield (
            f"The speech is much {'shorter' if shortness > 1 else 'longer'} than the model's usual "
            f"{model.trained_on.median_speech_s:.1f} s a recording, which can bias the score "
            "beyond its interval."
        )


def _named(tasks: Collection[str]) -> str:
    return ", ".join(f"/{task}/" if task else "prompted speech" for task in tasks)
