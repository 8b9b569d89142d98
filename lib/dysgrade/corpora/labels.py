"""Fit a corpus to a study: its kind of speech, and its classes in their order."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from math import isnan
from statistics import fmean

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.records import Corpus, Exclusion, Speaker, Visit, visit_title, with_recordings
from dysgrade.corpora.sheets.cells import label_key, label_number
from dysgrade.errors import UserError, some
from dysgrade.features.kinds import KINDS, kind_of
from dysgrade.studies.settings import Labels, SpeechName


def select_speech(corpus: Corpus, speech: SpeechName) -> Corpus:
    """The corpus with only this study's recordings, each with its prompt. Others are counted."""
    kind, (other,) = KINDS[speech], (each for name, each in KINDS.items() if name != speech)
    own = [r for r in corpus.recordings if kind.prompt_of(r.text, r.task)]
    neither = [r for r in corpus.recordings if not kind_of(r.text, r.task)]
    others = len(corpus.recordings) - len(own) - len(neither)
    other_kind, other_study = other.description, other.default_study
    if not own:
        hint = f" {others} are {other_kind}: use the study '{other_study}'." if others else ""
        raise UserError(
            f"This study grades {kind.description}, and none of the {len(corpus.recordings)} "
            f"recordings has {kind.needs}.{hint}"
        )
    asked = [kind.prompt_of(r.text, r.task) for r in own]
    prompts = {text: _prompt(text) for text in set(asked)}
    recordings = tuple(
        r if r.prompt else replace(r, prompt=prompts[text])
        for r, text in zip(own, asked, strict=True)
    )
    exclusions = corpus.exclusions + tuple(
        Exclusion(r.path, "no prompt: neither a text nor a known task", r.speaker, r.visit)
        for r in neither
    )
    present = {(r.speaker, r.visit) for r in own} | {(e.speaker, e.visit) for e in exclusions}
    kept = {
        s.speaker: tuple(v for v in s.visits if (s.speaker, v.name) in present)
        for s in corpus.speakers
    }
    notes = list(corpus.notes)
    if others:
        notes.append(f"{others} recordings of {other_kind} are left to a '{other_study}' study.")
    if absent := [name for name, visits in kept.items() if not visits]:
        notes.append(f"Speakers with no {kind.description} are left out: {some(absent)}.")
    heard = [s for s in corpus.speakers if kept[s.speaker]]
    visits = ((s.speaker, visit.name) for s in heard for visit in s.visits)
    if lacking := [visit_title(*visit) for visit in visits if visit not in present]:
        notes.append(f"Visits with no {kind.description} are left out: {some(lacking)}.")
    speakers = with_recordings((replace(s, visits=kept[s.speaker]) for s in heard), recordings)
    return replace(corpus, speakers=speakers, exclusions=exclusions, notes=tuple(notes))


def _prompt(text: str) -> str:
    folded = casefolded(text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return " ".join(re.sub(r'[-.,;:!?"“”„«»()…]', " ", folded).split()) or folded


def resolve_labels(corpus: Corpus, labels: Labels) -> Corpus:
    """The corpus with its ordered classes, and each visit's class. Controls have none."""
    patients = _visits(s for s in corpus.speakers if not s.control)
    graded = {name: v for name, v in patients.items() if v.label or not isnan(v.score)}
    if not graded:
        return replace(corpus, classes=(), speakers=_relabelled(corpus.speakers, {}))
    order = _order(list(graded.values()), corpus.classes, labels)
    given, notes = _before_merging(graded, order, labels.limits)
    merged = _merges(order, list(given.values()), labels)
    classes = tuple(name for name, _ in groupby(merged[label_key(name)] for name in order))
    if len(set(classes)) < len(classes):
        raise UserError(f"labels.merge can join only neighbours in the order {some(order, 20)}.")
    if unknown := {
        label: speaker
        for speaker, label in given.items()
        if merged[label_key(label)] not in classes
    }:
        raise UserError(
            f"Labels that are not among the classes ({some(order, 20)}): "
            + some(f"'{label}' (speaker {speaker})" for label, speaker in unknown.items())
            + ". Correct them, or add them to labels.classes or labels.merge."
        )
    if rest := [name for name in patients if name not in given]:
        notes.append(f"Speakers without a label: {some(rest)}.")
    final = {speaker: merged[label_key(label)] for speaker, label in given.items()}
    speakers = _relabelled(corpus.speakers, final)
    return replace(corpus, speakers=speakers, classes=classes, notes=(*corpus.notes, *notes))


def merged_limits(labels: Labels) -> tuple[float, ...]:
    """The limits between the classes of a corpus that `resolve_labels` has accepted."""
    order = labels.classes or _bands(labels.limits)
    ends = [label_key(merged_label(name, labels)) for name in order]
    return tuple(x for x, (a, b) in zip(labels.limits, pairwise(ends), strict=False) if a != b)


def with_one_spelling(corpus: Corpus) -> Corpus:
    """The corpus with 'MILD' and 'mild' spelled alike, for when its classes have no order yet."""
    visits = {name: visit for name, visit in _visits(corpus.speakers).items() if visit.label}
    spelling = _spellings(list(visits.values()))
    labels = {name: spelling[label_key(visit.label)] for name, visit in visits.items()}
    return replace(corpus, speakers=_relabelled(corpus.speakers, labels))


def _spellings(visits: Sequence[Visit]) -> dict[str, str]:
    """Each class as its first visit has it."""
    return {label_key(visit.label): visit.label for visit in reversed(visits) if visit.label}


def _relabelled(speakers: Sequence[Speaker], labels: dict[str, str]) -> tuple[Speaker, ...]:
    def visits(speaker: Speaker) -> tuple[Visit, ...]:
        return tuple(
            replace(v, label=labels.get(key, "")) for key, v in speaker.keyed_visits.items()
        )

    return tuple(replace(speaker, visits=visits(speaker)) for speaker in speakers)


def _visits(speakers: Iterable[Speaker]) -> dict[str, Visit]:
    return {key: visit for speaker in speakers for key, visit in speaker.keyed_visits.items()}


def _order(graded: list[Visit], corpus_classes: tuple[str, ...], labels: Labels) -> Sequence[str]:
    if len(set(map(label_key, labels.classes))) < len(labels.classes):
        raise UserError("labels.classes names a class twice.")
    named = list(_spellings(graded).values())[::-1]
    if not named and not labels.limits:
        raise UserError(
            "The speakers have scores and no labels. Set labels.limits to the scores that part "
            "the classes, such as --set 'labels.limits=[50, 75]'."
        )
    if labels.classes or not named:
        return labels.classes or _bands(labels.limits)
    if labels.limits and labels.merge:
        raise UserError("With labels.limits and labels.merge, list labels.classes before merging.")
    if corpus_classes:
        return corpus_classes
    if all(label_number(name) is not None for name in named) and not labels.limits:
        return sorted(named, key=lambda name: label_number(name) or 0.0)
    means = _mean_scores(graded)
    if len(named) == 1 or len(set(means.values())) == len(named):
        return sorted(named, key=lambda name: means.get(label_key(name), 0.0))
    listed = ", ".join(f'"{name}"' for name in named[:12])
    raise UserError(
        "Nothing says how the classes are ordered. List them in their order, in the study or "
        f"with --set 'labels.classes=[{listed}]'."
    )


def _mean_scores(visits: Iterable[Visit]) -> dict[str, float]:
    scores: dict[str, list[float]] = {}
    for visit in visits:
        if visit.label and not isnan(visit.score):
            scores.setdefault(label_key(visit.label), []).append(visit.score)
    return {key: fmean(values) for key, values in scores.items()}


def _bands(limits: Sequence[float]) -> tuple[str, ...]:
    if not limits:
        return ()
    inner = (f"{low:g} to under {high:g}" for low, high in pairwise(limits))
    return (f"under {limits[0]:g}", *inner, f"{limits[-1]:g} or more")


def _before_merging(
    graded: dict[str, Visit], order: Sequence[str], limits: Sequence[float]
) -> tuple[dict[str, str], list[str]]:
    """Each speaker's own label or else the class of their score, and notes."""
    given = {name: visit.label for name, visit in graded.items() if visit.label}
    if not limits:
        return given, []
    if len(limits) != len(order) - 1 or any(low >= high for low, high in pairwise(limits)):
        raise UserError(
            f"labels.limits must be {len(order) - 1} rising scores, one between each two of the "
            f"classes {some(order, 20)}."
        )
    means = _mean_scores(graded.values())
    ordered = [means[key] for key in map(label_key, order) if key in means]
    if ordered and ordered[0] > ordered[-1]:
        raise UserError("With labels.limits, list labels.classes from low scores to high.")
    scores = {name: visit.score for name, visit in graded.items() if not isnan(visit.score)}
    cut = {name: order[bisect_right(limits, score)] for name, score in scores.items()}
    off = [
        name for name in given if label_key(cut.get(name, given[name])) != label_key(given[name])
    ]
    note = f"These speakers keep a label that labels.limits would not give them: {some(off)}."
    return cut | given, [note] if off else []


def _merges(order: Sequence[str], used: list[str], labels: Labels) -> dict[str, str]:
    """The final class for the key of every label."""
    known = {label_key(name): name for name in (*used, *order)}  # the order's spelling wins
    if unknown := [name for name in labels.merge if label_key(name) not in known]:
        raise UserError(f"labels.merge names {some(unknown)}; the classes are {some(order, 20)}.")
    spelling = {label_key(name): name for name in labels.merge.values()} | known
    return {key: spelling[label_key(merged_label(name, labels))] for key, name in known.items()}


def merged_label(name: str, labels: Labels) -> str:
    """The class that a label ends in, where it may join one that joins a third."""
    joins = {label_key(a): b for a, b in labels.merge.items() if label_key(a) != label_key(b)}
    for _ in range(len(joins) + 1):
        if label_key(name) not in joins:
            return name
        name = joins[label_key(name)]
    raise UserError("labels.merge goes round in a circle.")
