"""Compare a model's grades with a manifest, whose scores may be on a scale of their own."""

from typing import Any

import numpy as np
import pandas as pd

from dysgrade.corpora.records import Visit
from dysgrade.corpora.user.new_speakers import class_of
from dysgrade.evaluation.agreement import agreement
from dysgrade.evaluation.predictions import direction
from dysgrade.models.dysgrade.model_file import Model

# A biased model must still show its error, so only a gap of this factor counts as another scale.
PLAIN_FACTOR = 3
# Scores that all lie in this lowest share of the model's scale may be on a smaller one.
LOWEST_SHARE = 0.2


def compare_with_manifest(speakers: pd.DataFrame, model: Model) -> dict[str, Any]:
    """The content of agreement.json, for rows of speakers.csv that have a label or a score.

    On another scale, scores give only a correlation and place nobody in a class.
    """
    by_label = _classes(speakers.assign(given_score=np.nan), model)
    known = by_label.notna() & speakers.given_score.notna()
    theirs = direction(by_label[known].to_numpy(), speakers.given_score[known].to_numpy())
    # The manifest's own labels say which way its scores run. The model's grades have no say.
    opposed = theirs * np.sign(model.grader.slope) < 0
    reason = _other_scale(speakers[speakers.given_score.notna()], model, theirs, opposed)
    compared = speakers.assign(
        truth=by_label if reason else _classes(speakers, model),
        score=-speakers.score if opposed else speakers.score,
    )
    return agreement(compared, model.labels.classes, not reason) | {"other_scale": reason}


def _classes(speakers: pd.DataFrame, model: Model) -> pd.Series:
    pairs = zip(speakers.label, speakers.given_score, strict=True)
    ranks = [class_of(Visit(label, score), model.labels) for label, score in pairs]
    return pd.Series(ranks, speakers.index, dtype=float)


def _other_scale(scored: pd.DataFrame, model: Model, theirs: int, opposed: bool) -> str:
    """How the manifest's scores are plainly not on the model's scale, or ''."""
    if scored.empty:
        return ""
    if opposed:
        return "the manifest's scores run against the model's, which are turned round to match"
    if not model.has_scores:
        unknown = ", and no labels say which way the manifest's scores run" * (not theirs)
        return f"the model's score only counts its classes from 0{unknown}"
    graded = scored[scored.grade != ""]
    if graded.empty:
        return ""
    means = [ranges["score"].mean for ranges in model.class_ranges if "score" in ranges]
    top = np.abs([*model.labels.limits, *means, model.grader.intercept, *graded.score_high]).max()
    largest = scored.given_score.abs().max()
    smaller = graded.score.abs().mean() > PLAIN_FACTOR * graded.given_score.abs().mean()
    if largest > PLAIN_FACTOR * top or (smaller and largest <= LOWEST_SHARE * top):
        return (
            f"the manifest's scores ({_span(scored.given_score)}) are plainly on another scale "
            f"than the model's ({_span(graded.score)})"
        )
    return ""


def _span(scores: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{x:.3g}" for x in (scores.min(), scores.max())))
