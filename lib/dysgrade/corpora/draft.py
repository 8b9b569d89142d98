"""Draft a manifest and a study from a folder of recordings and a sheet of patients."""

import json
import os
import re
from collections import Counter
from pathlib import Path, PurePath

import pandas as pd

from dysgrade.corpora.cells import SEXES, YES_NO, choices, label_key, label_number
from dysgrade.corpora.filenames import guess_speakers, guess_speech, match_speakers, tokens
from dysgrade.corpora.folders import walk
from dysgrade.corpora.tables import numbers, read_table, read_text
from dysgrade.errors import UserError, some
from dysgrade.gitignore import ignore_in_git

AUDIO_SUFFIXES = (
    ".wav", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".ogg", ".opus", ".webm", ".3gp", ".amr",
    ".aif", ".aiff",
)  # fmt: skip
MOST_LISTED = 50
# Words in a sheet's headers, the surest first.
ID_WORDS = {"id", "code", "speaker", "patient", "subject", "participant"}
HEADER_WORDS = {
    "age": ("age",),
    "sex": ("sex", "gender"),
    "control": ("control", "healthy"),
    "score": ("score", "intelligibility", "rating"),
    "label": ("label", "severity", "grade", "class", "category", "group", "diagnosis"),
}
SCALES = (
    ("none", "normal", "healthy", "control", "slight", "mild", "moderate", "severe", "profound"),
    ("very low", "low", "mid", "medium", "high", "very high"),
)


def draft_study(folder: Path, sheet: Path | None, out: Path) -> list[str]:
    """Write manifest.csv and study.toml into `out`. Returns what was guessed and left over."""
    manifest, study = out / "manifest.csv", out / "study.toml"
    if existing := [str(path) for path in (manifest, study) if os.path.lexists(path)]:
        raise UserError(f"{some(existing)} exists already. Move it, or give another --out.")
    files = _audio_files(folder)
    if sheet is None:
        speakers, rule = guess_speakers(files)
        patients = pd.DataFrame(index=pd.Index([], dtype=str))
        lines = [f"With no sheet, the speaker is {rule}."]
    else:
        speakers, patients, lines = _match_sheet(files, sheet)
    if not speakers:
        raise UserError(f"No file name in {folder} shows its speaker. Give a --sheet.")
    rows = _rows(folder, speakers, out).join(patients, on="speaker")
    settings, advice = _study(folder, rows)
    out.mkdir(parents=True, exist_ok=True)
    ignore_in_git(out, (manifest.name, study.name))
    rows.to_csv(manifest, index=False, mode="x", encoding="utf-8-sig")  # Excel needs the mark
    study.write_text(settings, encoding="utf-8")
    return [
        f"Drafted {manifest}: {len(rows)} recordings of {rows['speaker'].nunique()} speakers.",
        *lines,
        *_listed("Files that match no one patient", [f for f in files if f not in speakers]),
        *_listed("Patients with no file", sorted(set(patients.index) - set(speakers.values()))),
        *_describe_speech(rows),
        *advice,
        f"Check both drafts, which git ignores. Then: dysgrade run {study}",
    ]


def _audio_files(folder: Path) -> list[PurePath]:
    files = [
        PurePath(parent.relative_to(folder), name)
        for parent, names in walk(folder)
        for name in names
        if name.lower().endswith(AUDIO_SUFFIXES)
    ]
    if not files:
        raise UserError(f"{folder} is not a folder with recordings ({some(AUDIO_SUFFIXES)}).")
    return files


def _listed(title: str, items: list) -> list[str]:
    return [f"{title} ({len(items)}): {some(items, MOST_LISTED)}"] if items else []


def _match_sheet(
    files: list[PurePath], sheet: Path
) -> tuple[dict[PurePath, str], pd.DataFrame, list[str]]:
    """Each file's patient, the patients' manifest columns, and what was guessed."""
    table = read_table(sheet, ())
    named = {column for column in table if ID_WORDS & set(tokens(column))}
    matches = {
        column: match_speakers(files, table[column])
        for column in table
        if column in named or table[column].nunique() >= 0.8 * (table[column] != "").sum()
    }

    def evidence(column: str) -> tuple[int, bool, int]:
        ids = set(matches[column].values())
        has_letters = not all(map(str.isdigit, ids))
        return len(ids) * (1 + (column in named) + has_letters), column in named, len(ids)

    key = max(matches, key=evidence, default="")
    if not matches.get(key):
        raise UserError(
            f"No column of {sheet} ({some(table.columns, 12)}) holds IDs that occur in the "
            f"recordings' paths, such as {files[0]}. Add such a column."
        )
    table = table[table[key] != ""].drop_duplicates()
    if len(twice := table[table[key].duplicated(keep=False)]):
        raise UserError(
            f"{sheet} has different rows for {some(twice[key].unique())} "
            f"(lines {some(twice.index)}). Keep one row for each patient."
        )
    columns, lines = _map_columns(table.drop(columns=key))
    patients = table[list(columns.values())].set_axis(list(columns), axis=1).set_axis(table[key])
    return matches[key], patients, [f"The speaker is the sheet's column '{key}'.", *lines]


def _map_columns(table: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
    """The sheet's column for each of the manifest's."""
    chosen: dict[str, str] = {}
    problems = {}
    for role, words in HEADER_WORDS.items():
        for column in (c for word in words for c in table if word in tokens(c)):
            if role in chosen or column in chosen.values():
                continue
            try:
                _check_values(table, column, role)
                chosen[role] = column
            except UserError as error:
                problems[column] = f"Not taken as the {role}: {error}"
    unused = [column for column in table if column not in chosen.values()]
    lines = [f"The {role} is the column '{column}'." for role, column in chosen.items()]
    lines += [problems[column] for column in unused if column in problems]
    return chosen, lines + _listed("Columns that are not used", unused)


def _check_values(table: pd.DataFrame, column: str, role: str) -> None:
    if role in ("age", "score"):
        numbers(table, column)
    elif role == "sex":
        choices(table, column, SEXES)
    elif role == "control":
        choices(table, column, YES_NO)


def _rows(folder: Path, speakers: dict[PurePath, str], out: Path) -> pd.DataFrame:
    prefix = PurePath(os.path.relpath(folder.resolve(), out.resolve()))
    guesses = {file: guess_speech(file, speaker) for file, speaker in speakers.items()}
    sayers = Counter(text for text, _ in {(guesses[f][0], s) for f, s in speakers.items()})
    several = len(set(speakers.values())) > 1
    rows = []
    for file, speaker in speakers.items():
        text, task = guesses[file]
        beside = [(folder / file).with_suffix(suffix) for suffix in (".txt", ".lab")]
        if transcript := next(filter(Path.is_file, beside), None):
            text, task = " ".join(read_text(transcript).split()), ""
        elif several and sayers[text] == 1:  # a name, more likely than a prompt
            text = ""
        rows.append(((prefix / file).as_posix(), speaker, text, task))
    return pd.DataFrame(rows, columns=["path", "speaker", "text", "task"])


def _describe_speech(rows: pd.DataFrame) -> list[str]:
    texts, tasks = (sorted(set(rows[column]) - {""}) for column in ("text", "task"))
    neither = rows["path"][(rows["text"] == "") & (rows["task"] == "")].tolist()
    lines = _listed("Tasks, from the file names", tasks)
    if texts:
        lines.append(f"Texts, from .txt files or else the file names: {some(texts, 10)}")
    return lines + _listed("Rows that still need a text or a task", neither)


def _study(folder: Path, rows: pd.DataFrame) -> tuple[str, list[str]]:
    """The study's TOML, and what its owner must still decide."""
    counts = {"words": (rows["text"] != "").sum(), "vowels": (rows["task"] != "").sum()}
    parent, other = sorted(counts, key=lambda kind: -counts[kind])
    name = re.sub("[^A-Za-z0-9]+", "-", folder.resolve().name).strip("-")
    labels, advice = _labels(rows)
    if counts[other]:
        advice.append(
            f'For the other {counts[other]} rows, copy the study with extends = "{other}".'
        )
    lines = [
        f'extends = "{parent}"',
        f'name = "{f"{name}-{parent}" if name else parent}"',
        '# population = "who was recorded, for the paper and the reports"',
        '# language = "en"',
        "",
        "[corpus]",
        'path = "manifest.csv"',
        "",
        "[labels]",
        '# meaning = "what was rated, and by whom"',
        *labels,
    ]
    return "\n".join(lines) + "\n", advice


def _labels(rows: pd.DataFrame) -> tuple[list[str], list[str]]:
    if "control" in rows:
        rows = rows[[not YES_NO.get(cell.lower()) for cell in rows["control"]]]
    found = {label_key(label): label for label in rows.get("label", ()) if label}
    if not found and "score" in rows:
        return ["# limits = [50, 75]"], ["Set labels.limits to the scores that part the classes."]
    if not found:
        return [], ["Add a label or a score column for a study. `dysgrade assess` needs neither."]
    if all(label_number(label) is not None for label in found.values()):
        return [], []
    scale = next((scale for scale in SCALES if found.keys() <= set(scale)), None)
    order = [found[key] for key in scale or found if key in found]
    setting = f"classes = {json.dumps(order, ensure_ascii=False)}"
    if scale:
        return [setting], [f"The classes, in order: {some(order, 20)}."]
    return [f"# {setting}"], ["Put labels.classes in the classes' order, and remove its '#'."]
