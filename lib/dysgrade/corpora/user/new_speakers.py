"""Speakers to assess: a corpus without a manifest, and its labels in a model's classes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path

from dysgrade.corpora.labels import merged_label
from dysgrade.corpora.records import Corpus, Recording, Speaker, Visit, with_recordings
from dysgrade.corpora.sheets.cells import label_key, task_named
from dysgrade.errors import UserError
from dysgrade.studies.settings import TASKS, Labels

# One value for every recording, or one each.
Each = str | Sequence[str]


def loose_recordings(
    paths: Sequence[Path],
    speaker: Each,
    text: Each,
    task: Each,
    start: float | None = None,
    end: float | None = None,
) -> Corpus:
    if not paths:
        raise UserError("There is nothing to assess. Give at least one recording.")
    if not (start or 0) >= 0 or (end is not None and not end > (start or 0)):
        raise UserError(
            "start and end must be seconds into the file, with the end after the start."
        )
    part = (nan if start is None else start, nan if end is None else end)
    speakers, texts, tasks = (
        _each(name, values, len(paths))
        for name, values in (("speaker", speaker), ("text", text), ("task", task))
    )
    recordings, seen = [], Counter[str]()
    for path, who, said, done in zip(paths, speakers, texts, tasks, strict=True):
        if bool(said) == bool(done):
            raise UserError(
                f"{path.name} needs either its prompt (--text) or its task (--task: "
                f"{', '.join(TASKS)}), and not both. If it holds a whole visit, give "
                "--protocol FILE, a text file with one item to a line."
            )
        if done and not task_named(done):
            raise UserError(f"'{done}' is not a task. The tasks are {', '.join(TASKS)}.")
        name = path.stem + "+" * seen[path.stem]
        seen[path.stem] += 1
        recordings.append(Recording(name, path, who, said, task_named(done), "", *part))
    return Corpus(paths[0].parent, with_recordings(map(Speaker, sorted(set(speakers))), recordings))


def class_of(visit: Visit, labels: Labels) -> int | None:
    """The model's class that a visit's label, or else its score, stands for."""
    if not visit.label:
        scored = labels.limits and not isnan(visit.score)
        return bisect_right(labels.limits, visit.score) if scored else None
    key = label_key(merged_label(visit.label, labels))
    return {label_key(name): rank for rank, name in enumerate(labels.classes)}.get(key)


def _each(name: str, values: Each, count: int) -> list[str]:
    given = [values] * count if isinstance(values, str) else list(values)
    if len(given) != count or not all(isinstance(value, str) for value in given):
        raise UserError(f"{name} must be one string, or one for each of the {count} recordings.")
    return [" ".join(value.split()) for value in given]
