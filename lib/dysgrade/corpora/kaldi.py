"""A Kaldi data folder: one `key value` file for each property."""

import re
from math import isnan, nan
from pathlib import Path

import pandas as pd

from dysgrade.corpora.cells import SEXES, YES_NO, choices, task_named, texts
from dysgrade.corpora.folders import locate
from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker
from dysgrade.corpora.tables import numbers, read_text
from dysgrade.errors import UserError, some

SPEAKER_FILES = ("spk2label", "spk2score", "spk2control", "spk2age", "spk2gender")
NOT_A_FILE = re.compile(r"^\||\|$|^-$|\.ark:\d+$")  # a pipe, standard input, an archive offset

Part = tuple[Path | None, float, float]  # a file, a start and an end


def read_kaldi(folder: Path) -> Corpus:
    if not (folder / "utt2spk").is_file():
        raise UserError(f"{folder} has wav.scp but no utt2spk, which names each speaker.")
    speaker_of, prompts, tasks = (_texts(folder / n) for n in ("utt2spk", "text", "utt2task"))
    scores = _numbers(folder / "utt2score")
    parts = _parts(folder)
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
        text = "" if task else " ".join(prompts.get(utterance, "").split())
        score = scores.get(utterance, nan)
        recordings.append(Recording(utterance, path, speaker, text, task, "", start, end, score))
    names = sorted(set(speaker_of.values()) - {""})
    speakers = _speakers(folder, names, recordings)
    return Corpus(
        folder, tuple(recordings), speakers, tuple(exclusions), notes=_strays(folder, names)
    )


def _parts(folder: Path) -> dict[str, Part]:
    entries = _texts(folder / "wav.scp")
    if refused := [key for key, entry in entries.items() if NOT_A_FILE.search(entry)]:
        raise UserError(
            f"{folder / 'wav.scp'}: the entry of {some(refused)} is a shell pipe or an archive, "
            "and dysgrade runs no commands. Write the audio to files and list their paths."
        )
    paths = zip(entries.items(), locate(list(entries.values()), folder), strict=True)
    files = {key: path if entry else None for (key, entry), path in paths}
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
    labels = _texts(folder / "spk2label")
    ages = _numbers(folder / "spk2age")
    rated = pd.Series([r.score for r in recordings], [r.speaker for r in recordings], dtype=float)
    scores = rated.groupby(level=0).mean().round(10).to_dict() | _numbers(folder / "spk2score")
    table = _table(folder / "spk2gender")
    sexes = dict(zip(table["key"], choices(table, "value", SEXES), strict=True))
    table = _table(folder / "spk2control")
    controls = dict(zip(table["key"], choices(table, "value", YES_NO), strict=True))
    return tuple(
        Speaker(
            name,
            label=labels.get(name, ""),
            score=scores.get(name, nan),
            control=bool(controls.get(name)),
            age=ages.get(name, nan),
            sex=sexes.get(name) or "",
        )
        for name in names
    )


def _strays(folder: Path, names: list[str]) -> tuple[str, ...]:
    return tuple(
        f"{file} lists speakers who are not in utt2spk: {some(sorted(strays))}."
        for file in SPEAKER_FILES
        if (strays := set(_texts(folder / file)) - set(names))
    )


def _table(path: Path) -> pd.DataFrame:
    """The columns key and value, indexed by line. A file that is absent has no rows."""
    rows: dict[str, tuple[int, str]] = {}
    for line, text in enumerate(read_text(path).split("\n") if path.is_file() else (), 1):
        if text.strip():
            key, value, *_ = *text.strip().split(maxsplit=1), ""
            first_line, first = rows.setdefault(key, (line, value))
            if first != value:
                raise UserError(
                    f"{path}: {key} has '{first}' (line {first_line}) and '{value}' (line {line}). "
                    "Keep one."
                )
    columns = {"key": list(rows), "value": [value for _, value in rows.values()]}
    table = pd.DataFrame(columns, index=[line for line, _ in rows.values()], dtype=str)
    table.attrs["source"] = str(path)
    return table


def _texts(path: Path) -> dict[str, str]:
    table = _table(path)
    return dict(zip(texts(table, "key"), texts(table, "value"), strict=True))


def _numbers(path: Path) -> dict[str, float]:
    table = _table(path)
    pairs = zip(texts(table, "key"), numbers(table, "value"), strict=True)
    return {key: number for key, number in pairs if not isnan(number)}
