"""A user's own corpus: a manifest, or a Kaldi data folder."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from math import isnan, nan
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.corpora.folders import casefolded, locate
from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker, Visit, with_recordings
from dysgrade.corpora.sheets.cells import (
    SEXES,
    YES_NO,
    ages,
    choices,
    label_key,
    one_spelling,
    site_names,
    task_named,
    texts,
    times,
)
from dysgrade.corpora.sheets.tables import numbers
from dysgrade.corpora.user.kaldi import read_kaldi
from dysgrade.corpora.user.manifest_table import read_manifest_table
from dysgrade.errors import UserError, some
from dysgrade.studies.settings import TASKS

ENTRY_FILES = ("manifest.csv", "manifest.tsv", "manifest.xlsx", "manifest.xls", "wav.scp")


def read_manifest(path: Path) -> Corpus:
    """Every row of a manifest, of a Kaldi folder, or of the manifest in a folder."""
    path = entry_file(path.absolute())
    return read_kaldi(path.parent) if path.name == "wav.scp" else _read_rows(path)


def entry_file(path: Path) -> Path:
    """The manifest or `wav.scp` that a path stands for."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Give a manifest or a Kaldi data folder.")
    if not path.is_dir():
        return path
    found = sorted(child for child in path.iterdir() if child.name.lower() in ENTRY_FILES)
    if not found:
        raise UserError(
            f"{path} holds no manifest.csv, manifest.xlsx or wav.scp. "
            "Give the manifest itself, or draft one with `dysgrade init`."
        )
    if len(found) > 1:
        raise UserError(f"{path} holds {some(f.name for f in found)}. Give the one to read.")
    return found[0]


def _read_rows(path: Path) -> Corpus:
    table, notes = read_manifest_table(path)
    table["speaker"], respelled = one_spelling(table["speaker"])
    notes += _unknown_tasks(table) + respelled

    scores = numbers(table, "score")
    varying = scores.groupby(table["speaker"]).nunique().loc[lambda counts: counts > 1].index
    if len(varying):
        notes.append(
            f"Scores vary within a speaker ({some(varying, 3)}), so each rates its own recording "
            "and a speaker's score is their mean."
        )
    recordings, exclusions = _recordings(table, path, scores if len(varying) else scores * nan)
    sites, unsettled = _sites(table)
    speakers = (s.with_visit(site=sites.get(s.speaker, "")) for s in _speakers(table, scores))
    return Corpus(
        path.parent, with_recordings(speakers, recordings), exclusions, notes=(*notes, *unsettled)
    )


def _sites(table: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
    """The site of each speaker who has just one, and a note on those who have several."""
    named: dict[str, set[str]] = defaultdict(set)
    for speaker, site in zip(table["speaker"], site_names(texts(table, "site")), strict=True):
        named[speaker] |= {site} - {""}
    several = sorted(speaker for speaker, own in named.items() if len(own) > 1)
    note = f"Speakers with several sites count in none: {some(several)}."
    return {s: min(own) for s, own in named.items() if len(own) == 1}, [note] * bool(several)


def _unknown_tasks(table: pd.DataFrame) -> list[str]:
    tasks = set(zip(texts(table, "task"), map(bool, texts(table, "text")), strict=True))
    unknown = sorted(t for t, prompted in tasks if t and not prompted and not task_named(t))
    return [f"Unknown tasks: {some(unknown)}. The tasks are {', '.join(TASKS)}."] if unknown else []


def _recordings(
    table: pd.DataFrame, manifest: Path, scores: pd.Series
) -> tuple[tuple[Recording, ...], tuple[Exclusion, ...]]:
    starts, ends = times(table, "start"), times(table, "end")
    if reversed_ := table.index[(starts < 0) | (ends <= starts.fillna(0))].tolist():
        raise UserError(
            f"{manifest}, line {some(reversed_)}: start and end must be seconds into the file, "
            "with the end after the start."
        )
    entries = [cell.strip('"') for cell in texts(table, "path")]  # as Windows copies a path
    rows = zip(
        table.index, entries, locate(entries, manifest.parent), texts(table, "speaker"),
        texts(table, "text"), map(task_named, texts(table, "task")), starts, ends, scores,
        strict=True,
    )  # fmt: skip
    kept: dict[str, tuple[int, Recording]] = {}
    exclusions = []
    for line, entry, path, speaker, text, task, start, end, score in rows:
        if not entry:
            exclusions.append(Exclusion(manifest, f"missing: line {line} has no path", speaker))
            continue
        name = _recording_id(path, manifest.parent, speaker, start, end)
        while name in kept and kept[name][1].path != path:  # such as a.wav beside a.m4a
            name += "+"
        text = "" if task else " ".join(text.split())
        new = Recording(name, path, speaker, text, task, start=start, end=end, score=score)
        first_line, first = kept.setdefault(name, (line, new))
        if first is new:
            continue
        if (casefolded(first.text), first.task) != (casefolded(text), task):
            raise UserError(
                f"{manifest}, lines {first_line} and {line}: one recording with two texts or "
                "tasks. Correct one, or give each a start and an end."
            )
        exclusions.append(Exclusion(path, f"repeated: line {line} is line {first_line}", speaker))
    return tuple(recording for _, recording in kept.values()), tuple(exclusions)


def _recording_id(path: Path, root: Path, speaker: str, start: float, end: float) -> str:
    """The speaker and the path without its suffix; of a path elsewhere, only the last folder."""
    depth = len(root.parts)
    folders = path.parts[depth:-1] if path.parts[:depth] == root.parts else path.parts[-2:-1]
    name = "/".join((speaker, *(f for f in folders if f not in (speaker, "/", "..")), path.stem))
    if start > 0 or not isnan(end):
        name += f"@{0 if isnan(start) else start:.3f}"
        name += "" if isnan(end) else f"-{end:.3f}"
    return name


def _speakers(table: pd.DataFrame, scores: pd.Series) -> tuple[Speaker, ...]:
    labels = _agreed(table, "label", texts(table, "label"), label_key)
    controls = _agreed(table, "control", choices(table, "control", YES_NO), bool)
    sexes = _agreed(table, "sex", choices(table, "sex", SEXES), str)
    mean_scores, years = _means(table, scores), _means(table, ages(table, "age"))
    return tuple(
        Speaker(
            name,
            visits=(Visit(labels.get(name, ""), mean_scores.get(name, nan), years.get(name, nan)),),
            control=controls.get(name, False),
            sex=sexes.get(name, ""),
        )
        for name in sorted(set(texts(table, "speaker")))
    )


def _means(table: pd.DataFrame, values: pd.Series) -> dict[str, float]:
    # Rounding keeps a mean of equal scores on the class limit that they sit on.
    return values.groupby(table["speaker"]).mean().round(10).to_dict()


def _agreed(
    table: pd.DataFrame, column: str, values: Iterable[Any], key: Callable[[Any], Hashable]
) -> dict[str, Any]:
    """Each speaker's one value, which may be left empty on some of their rows."""
    found: dict[str, dict[Hashable, tuple[Any, int]]] = defaultdict(dict)
    for line, speaker, value in zip(table.index, texts(table, "speaker"), values, strict=True):
        if value not in (None, ""):
            found[speaker].setdefault(key(value), (value, line))
    conflicts = [
        f"{speaker} has " + " and ".join(f"'{v}' (line {line})" for v, line in given.values())
        for speaker, given in found.items()
        if len(given) > 1
    ]
    if conflicts:
        raise UserError(
            f"{table.attrs['source']}: conflicting values of '{column}': {some(conflicts)}. "
            "Give each speaker one."
        )
    return {speaker: next(iter(given.values()))[0] for speaker, given in found.items()}
