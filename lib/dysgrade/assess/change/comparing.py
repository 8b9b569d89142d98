"""Compare each of a speaker's visits with the one before and with the first."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, hypot, isfinite, log, nan, sqrt

from numpy import fmax

from dysgrade.assess.change.error import NORMAL_QUANTILE, Sample, own_error, sample_of
from dysgrade.assess.kinds.catalogue import ASSESSED_KINDS
from dysgrade.assess.norms.conditions import differences
from dysgrade.assess.norms.errors import floor_of, intolerable
from dysgrade.assess.records import SCORE, AssessedVisit, Change, Take
from dysgrade.corpora.folders import casefolded
from dysgrade.features.catalogue import SHOWN, WORD_LIST, own_keys
from dysgrade.features.pooling import take_value
from dysgrade.features.voice.profile import BETWEEN_VOWELS
from dysgrade.models.dysgrade.model_file import Model

FEWEST_OTHER_PROMPTS = 3  # in each visit, to tell how much the prompts themselves differ
WELL_PAIRED = 5  # shared prompts, from which the patient's own error is trusted
PAIRED_SCATTER = 0.5  # of that between different prompts, assumed as the least for the same ones
# Noise costs a weak voice far more of these than it cost the clear ones that set the tolerances.
RECOGNISED = ("words_right", "prompt_fit")
LEAST_OF_INTERVAL = 0.5  # of the model's half-width: a smaller change of the score never counts


def changes_of(visits: Sequence[AssessedVisit], model: Model | None) -> tuple[Change, ...]:
    """A change for every measure that either visit of a pair has, the score first."""
    pairs = [(a, b) for b in range(1, len(visits)) for a in dict.fromkeys((b - 1, 0))]
    values = [values_of(visit) for visit in visits]
    return tuple(
        _judged(
            Change(key, a, b, values[a].get(key, nan), values[b].get(key, nan)),
            visits[a],
            visits[b],
            model,
        )
        for a, b in pairs
        for key in (SCORE, *SHOWN)
        if (key in values[a] or key in values[b]) and (key == SCORE or not SHOWN[key].secondary)
    )


def values_of(visit: AssessedVisit) -> dict[str, float]:
    """The visit's measures, and its score if it has a grade."""
    grade = visit.verdict.grade
    return {SCORE: float(grade.score), **visit.values} if grade.name else dict(visit.values)


def _judged(
    change: Change, first: AssessedVisit, second: AssessedVisit, model: Model | None
) -> Change:
    key = change.measure
    if not (isfinite(change.before) and isfinite(change.after)):
        return replace(change, reason=f"one visit has no {'grade' if key == SCORE else 'value'}")
    a, b = (_counted(key, visit, model) for visit in (first, second))
    takes = [take for take, _ in a], [take for take, _ in b]
    key = _source(key, first)
    if reason := _other_tasks(*takes) or _other_conditions(key, *takes):
        return replace(change, reason=reason)
    if model and key == SCORE:
        samples = _sample(a), _sample(b)
        half = max(own_error(*samples), _score_floor(model, first, second, *samples))
        return replace(change, low=change.before - half, high=change.before + half)
    texts = [{_prompt(take) for take in own if take.recording.text} for own in takes]
    share = PAIRED_SCATTER if len(texts[0] & texts[1]) >= WELL_PAIRED else 1.0
    floor, relative = floor_of(key, *takes, share), SHOWN[key].relative and change.before > 0
    if relative:
        a, b = ([(take, log(x)) for take, x in own if x > 0] for own in (a, b))
    half = fmax(floor, own_error(_sample(a), _sample(b), isfinite(floor)))
    if not isfinite(floor) and (min(len(a), len(b)) < 2 or not half):
        return replace(change, reason="its error needs two takes at each visit")
    if relative:
        return replace(change, low=change.before / exp(half), high=change.before * exp(half))
    return replace(change, low=change.before - half, high=change.before + half)


def _counted(key: str, visit: AssessedVisit, model: Model | None) -> list[tuple[Take, float]]:
    """The takes that a visit's value rests on, each with its own value or NaN."""
    if model and key == SCORE:
        kind = ASSESSED_KINDS[model.features.speech]
        own = [take for take in visit.counted if take.recording.task in kind.graded_tasks(model)]
        return [(take, take.score) for take in own if not kind.untrained_form(model, take)]
    if key in BETWEEN_VOWELS:
        return [(t, nan) for t in visit.counted if t.recording.task in BETWEEN_VOWELS[key].tasks]
    source = _source(key, visit)
    given = [(t, take_value(source, t.recording.task, t.measures)) for t in visit.counted]
    return [(take, value) for take, value in given if isfinite(value)]


def _source(key: str, visit: AssessedVisit) -> str:
    """A visit of single words alone repeats its word list's values under the plain keys."""
    return key if key == SCORE or key in own_keys(visit.values) else f"{WORD_LIST}.{key}"


def _prompt(take: Take) -> str:
    """Equal for the same words, however they are punctuated."""
    return take.recording.task or "".join(filter(str.isalnum, casefolded(take.recording.text)))


def _sample(counted: Sequence[tuple[Take, float]]) -> Sample:
    return sample_of((_prompt(take), value) for take, value in counted)


def _other_tasks(before: Sequence[Take], after: Sequence[Take]) -> str:
    """How the two visits did not ask the same of the patient, or ""."""
    languages = {take.recording.language for take in (*before, *after) if take.recording.text}
    if len(languages) > 1:
        return "the languages differ"
    tasks = [
        {(t.recording.task, t.measures.get("connected")) for t in own} for own in (before, after)
    ]
    if tasks[0] != tasks[1]:
        return "the tasks differ"
    a, b = set(map(_prompt, before)), set(map(_prompt, after))
    return "the texts differ" if a != b and min(len(a), len(b)) < FEWEST_OTHER_PROMPTS else ""


def _other_conditions(key: str, before: Sequence[Take], after: Sequence[Take]) -> str:
    """How the recordings differ by more than the measure tolerates, or ""."""
    if key == SCORE:
        return "; ".join(differences(before, after))
    if key.endswith(RECOGNISED) and (plain := differences(before, after)):
        return "; ".join(plain)
    return intolerable(key, before, after)


def _score_floor(
    model: Model, first: AssessedVisit, second: AssessedVisit, before: Sample, after: Sample
) -> float:
    """From the scatter of the training speakers' own takes, where the model scores each take."""
    grader = model.grader
    if not (grader.recording_spread and before and after):
        # Nothing was measured twice, so the error on held-out speakers has to serve.
        return hypot(*(v.verdict.grade.high - v.verdict.grade.score for v in (first, second)))
    least = LEAST_OF_INTERVAL * grader.half_width
    if len(before.keys() & after.keys()) >= WELL_PAIRED:
        return least  # the training speakers' scatter is mostly that of their prompts
    scatter = grader.recording_spread * sqrt(1 / len(before) + 1 / len(after))
    return max(least, NORMAL_QUANTILE * scatter)
