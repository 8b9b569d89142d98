"""A Kaldi data folder: one `key value` file for each property."""

import os
import re
from collections.abc import Callable
from math import isnan, nan
from pathlib import Path

import pandas as pd

from dysgrade.corpora.folders import casefolded, locate
from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker, Visit, with_recordings
from dysgrade.corpora.sheets.cells import (
    SEXES,
    YES_NO,
    ages,
    choices,
    one_spelling,
    site_names,
    task_named,
    texts,
)
from dysgrade.corpora.sheets.tables import NO_VALUE, is_missing, numbers, read_text
from dysgrade.errors import UserError, some
from dysgrade.studies.languages import language_of

SPEAKER_FILES = ("spk2label", "spk2score", "spk2control", "spk2age", "spk2gender", "spk2site")
NOT_A_FILE = re.compile(r"^\||\|$|^-$|\.ark:\d+$")  # a pipe, standard input, an archive offset
FOLDERS_ABOVE = 3  # a recipe keeps its data folders as deep as data/local/train

Part = tuple[Path | None, float, float]  # a file, a start and an end


def read_kaldi(folder: Path) -> Corpus:
    """The corpus of a Kaldi data folder, with the language that PathBench's folders state."""
    if not (folder / "utt2spk").is_file():
        raise UserError(f"{folder} has wav.scp but no utt2spk, which names each speaker.")
    speaker_of, prompts, tasks = (_texts(folder / n) for n in ("utt2spk", "text", "utt2task"))
    spelled, notes = one_spelling(speaker_of.values())
    speaker_of = dict(zip(speaker_of, spelled, strict=True))
    scores = _numbers(_table(folder / "utt2score"))
    files, where = _files(folder)
    parts = _parts(folder, files)
    if nameless := [utterance for utterance in parts if not speaker_of.get(utterance)]:
        raise UserError(f"{folder / 'utt2spk'} names no speaker for {some(nameless)}. Add them.")
    recordings, exclusions = [], []
    for utterance, speaker in speaker_of.items():
        path, start, end = parts.get(utterance, (None, nan, nan))
        if path is None:
            reason = f"missing: no audio is listed for {utterance}"
            exclusions.append(Exclusion(folder / "wav.scp", reason, speaker))
            continue
        task = task_named(tasks.get(utterance, ""))
        text = " ".join(prompts.get(utterance, "").split())
        text = "" if task or NO_VALUE.fullmatch(text) else text
        score = scores.get(utterance, nan)
        recordings.append(Recording(utterance, path, speaker, text, task, "", start, end, score))
    names = sorted(set(speaker_of.values()) - {""})
    return Corpus(
        folder,
        with_recordings(_speakers(folder, names, recordings), recordings),
        tuple(exclusions),
        notes=(*where, *notes, *_strays(folder, names)),
        language=_language(folder / "language"),
    )


def _language(path: Path) -> str:
    tags = read_text(path).split("\n") if path.is_file() else []
    languages = sorted({language_of(tag) for tag in tags} - {""})
    if len(languages) > 1:
        raise UserError(f"{path} names {some(languages)}. Keep the corpus's one language.")
    return "".join(languages)


def _files(folder: Path) -> tuple[dict[str, Path | None], list[str]]:
    """The file of each key in wav.scp, and a note where its paths do not start at the folder."""
    entries = _texts(folder / "wav.scp")
    if refused := [key for key, entry in entries.items() if NOT_A_FILE.search(entry)]:
        raise UserError(
            f"{folder / 'wav.scp'}: the entry of {some(refused)} is a shell pipe or an archive, "
            "and dysgrade runs no commands. Write the audio to files and list their paths."
        )
    listed = {key: entry for key, entry in entries.items() if entry}
    paths, notes = _locate(list(listed.values()), folder)
    return dict.fromkeys(entries) | dict(zip(listed, paths, strict=True)), notes


def _locate(entries: list[str], folder: Path) -> tuple[list[Path], list[str]]:
    """Kaldi opens a relative path from the working directory, which is usually above the folder."""
    beside = locate(entries, folder)
    relative = [i for i, entry in enumerate(entries) if not re.match(r"[/\\~]|.:", entry)]

    def found(paths: list[Path]) -> list[int]:
        return [i for i in relative if os.path.isfile(paths[i])]  # noqa: PTH113 (never raises)

    from_here = locate(entries, Path.cwd())
    for steps, start in enumerate((folder, *folder.resolve().parents[:FOLDERS_ABOVE])):
        paths = locate(entries, start) if steps else beside
        if not (there := found(paths)):
            continue
        for i in sorted(set(there) & set(found(from_here))):
            if not paths[i].samefile(from_here[i]):
                raise UserError(
                    f"{folder / 'wav.scp'}: {entries[i]} is both {paths[i]} and, from the working "
                    f"directory, {from_here[i]}. List whole paths, or run from another folder."
                )
        return paths, [f"The paths in wav.scp start at {'../' * steps}."] if steps else []
    if found(from_here):
        return from_here, ["The paths in wav.scp start at the working directory."]
    return beside, []


def _parts(folder: Path, files: dict[str, Path | None]) -> dict[str, Part]:
    if not (folder / "segments").is_file():
        return {key: (path, nan, nan) for key, path in files.items()}

    table = _table(folder / "segments")
    fields = [value.split() for value in texts(table, "value")]
    wrong = [line for line, row in zip(table.index, fields, strict=True) if len(row) != 3]
    if not wrong:
        for position, column in enumerate(("file", "start", "end")):
            table[column] = pd.Series([row[position] for row in fields], table.index, dtype=str)
        starts = numbers(table, "start")
        ends = numbers(table, "end").replace(-1, nan)  # Kaldi's "to the end of the file"
        wrong = table.index[(starts < 0) | (ends <= starts)].tolist()
    if wrong:
        raise UserError(
            f"{folder / 'segments'}, line {some(wrong)}: expected an utterance, a recording, "
            "a start and a later end."
        )
    rows = zip(table["key"], table["file"], starts, ends, strict=True)
    return {key: (files.get(file), start, end) for key, file, start, end in rows}


def _speakers(folder: Path, names: list[str], recordings: list[Recording]) -> tuple[Speaker, ...]:
    label, score, control, age, sex, site = (_table(folder / f, casefolded) for f in SPEAKER_FILES)
    sites = dict(zip(site["key"], site_names(texts(site, "value")), strict=True))
    rated = pd.Series([r.score for r in recordings], [r.speaker for r in recordings], dtype=float)
    means = rated.groupby(level=0).mean().round(10).to_dict()
    labels = {key: text for key, text in _pairs(label).items() if not is_missing(text)}
    scores, years = _numbers(score), _numbers(age, ages)
    sexes = dict(zip(sex["key"], choices(sex, "value", SEXES), strict=True))
    controls = dict(zip(control["key"], choices(control, "value", YES_NO), strict=True))
    speakers = []
    for name, key in zip(names, map(casefolded, names), strict=True):
        rating = scores.get(key, means.get(name, nan))
        visit = Visit(labels.get(key, ""), rating, years.get(key, nan), site=sites.get(key, ""))
        speakers.append(Speaker(name, (visit,), bool(controls.get(key)), sexes.get(key) or ""))
    return tuple(speakers)


def _strays(folder: Path, names: list[str]) -> tuple[str, ...]:
    known = set(map(casefolded, names))
    return tuple(
        f"{file} lists speakers who are not in utt2spk: {some(sorted(strays))}."
        for file in SPEAKER_FILES
        if (strays := [name for name in _texts(folder / file) if casefolded(name) not in known])
    )


def _table(path: Path, key_of: Callable[[str], str] = str) -> pd.DataFrame:
    """The columns key and value, indexed by line. A file that is absent has no rows."""
    rows: dict[str, tuple[int, str]] = {}
    for line, text in enumerate(read_text(path).split("\n") if path.is_file() else (), 1):
        if text.strip():
            key, value, *_ = *text.strip().split(maxsplit=1), ""
            first_line, first = rows.setdefault(key_of(key), (line, value))
            if key_of(first) != key_of(value):
                raise UserError(
                    f"{path}: {key} has '{first}' (line {first_line}) and '{value}' (line {line}). "
                    "Keep one."
                )
    columns = {"key": list(rows), "value": [value for _, value in rows.values()]}
    table = pd.DataFrame(columns, index=[line for line, _ in rows.values()], dtype=str)
    table.attrs["source"] = str(path)
    return table


def _texts(path: Path) -> dict[str, str]:
    return _pairs(_table(path))


def _pairs(table: pd.DataFrame) -> dict[str, str]:
    return dict(zip(texts(table, "key"), texts(table, "value"), strict=True))


def _numbers(
    table: pd.DataFrame, read: Callable[[pd.DataFrame, str], pd.Series] = numbers
) -> dict[str, float]:
    pairs = zip(texts(table, "key"), read(table, "value"), strict=True)
    return {key: number for key, number in pairs if not isnan(number)}
