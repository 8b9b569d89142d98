"""A user's own corpus: a manifest, or a Kaldi data folder."""

from math import isnan, nan
from pathlib import Path

import pandas as pd

from dysgrade.corpora.folders import casefolded, locate
from dysgrade.corpora.records import Corpus, Exclusion, Recording, visit_title, with_recordings
from dysgrade.corpora.sheets.cells import one_spelling, task_named, texts, times
from dysgrade.corpora.sheets.tables import numbers
from dysgrade.corpora.user.kaldi import read_kaldi
from dysgrade.corpora.user.manifest_speakers import row_languages, speakers_of
from dysgrade.corpora.user.manifest_table import read_manifest_table
from dysgrade.errors import UserError, some
from dysgrade.studies.settings import TASKS

ENTRY_FILES = ("manifest.csv", "manifest.tsv", "manifest.xlsx", "manifest.xls", "wav.scp")


def read_manifest(source: Path | pd.DataFrame) -> Corpus:
    """Every row of a manifest, of a Kaldi folder, or of the manifest in a folder.

    A DataFrame is a manifest in the working directory.
    """
    if isinstance(source, pd.DataFrame):
        return _read_rows(source, Path.cwd() / "DataFrame")
    path = entry_file(source.absolute())
    return read_kaldi(path.parent) if path.name == "wav.scp" else _read_rows(path, path)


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


def _read_rows(source: Path | pd.DataFrame, path: Path) -> Corpus:
    table, notes = read_manifest_table(source)
    table["speaker"], respelled = one_spelling(table["speaker"])
    table["visit"], table["language"] = texts(table, "visit"), row_languages(table)
    notes += _unknown_tasks(table) + respelled

    scores = numbers(table, "score")
    counts = scores.groupby([table["speaker"], table["visit"]]).nunique()
    if varying := [visit_title(*own) for own in counts.index[counts > 1]]:
        unit = "visit" if any(table["visit"]) else "speaker"
        notes.append(
            f"Scores vary within a {unit} ({some(varying, 3)}), so each rates its own recording "
            f"and a {unit}'s score is their mean."
        )
    speakers, remarks = speakers_of(table, scores)
    recordings, exclusions = _recordings(table, path, scores if varying else scores * nan)
    languages = set(table["language"])
    return Corpus(
        path.parent,
        with_recordings(speakers, recordings),
        exclusions,
        notes=(*notes, *remarks),
        language=min(languages) if len(languages) == 1 else "",
    )


def _unknown_tasks(table: pd.DataFrame) -> list[str]:
    tasks = set(zip(texts(table, "task"), map(bool, texts(table, "text")), strict=True))
    unknown = sorted(t for t, prompted in tasks if t and not prompted and not task_named(t))
    return [f"Unknown tasks: {some(unknown)}. The tasks are {', '.join(TASKS)}."] if unknown else []


def _recordings(
    table: pd.DataFrame, manifest: Path, scores: pd.Series
) -> tuple[tuple[Recording, ...], tuple[Exclusion, ...]]:
    source = table.attrs["source"]
    starts, ends = times(table, "start"), times(table, "end")
    if reversed_ := table.index[(starts < 0) | (ends <= starts.fillna(0))].tolist():
        raise UserError(
            f"{source}, line {some(reversed_)}: start and end must be seconds into the file, "
            "with the end after the start."
        )
    entries = [cell.strip('"') for cell in texts(table, "path")]  # as Windows copies a path
    rows = zip(
        table.index, entries, locate(entries, manifest.parent), texts(table, "speaker"),
        texts(table, "text"), map(task_named, texts(table, "task")), starts, ends, scores,
        texts(table, "visit"), texts(table, "language"), strict=True,
    )  # fmt: skip
    kept: dict[str, tuple[int, Recording]] = {}
    exclusions = []
    for line, entry, path, speaker, text, task, start, end, score, visit, language in rows:
        if not entry:
            reason = f"missing: line {line} has no path"
            exclusions.append(Exclusion(manifest, reason, speaker, visit))
            continue
        name = _recording_id(path, manifest.parent, speaker, start, end)
        while name in kept and kept[name][1].path != path:  # such as a.wav beside a.m4a
            name += "+"
        text = "" if task else " ".join(text.split())
        new = Recording(name, path, speaker, text, task, "", start, end, score, "", visit, language)
        first_line, first = kept.setdefault(name, (line, new))
        if first is new:
            continue
        if (casefolded(first.text), first.task) != (casefolded(text), task):
            raise UserError(
                f"{source}, lines {first_line} and {line}: one recording with two texts or "
                "tasks. Correct one, or give each a start and an end."
            )
        if first.visit != visit:
            raise UserError(
                f"{source}, lines {first_line} and {line}: one recording in two visits, "
                f"{first.visit} and {visit}. Correct one."
            )
        reason = f"repeated: line {line} is line {first_line}"
        exclusions.append(Exclusion(path, reason, speaker, visit))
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
