"""Draft a manifest and a study from a folder of recordings and a sheet of patients."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import pandas as pd

from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.corpora.folders import walk
from dysgrade.corpora.sheets.cells import YES_NO, label_key, label_number
from dysgrade.corpora.sheets.tables import read_text
from dysgrade.corpora.user.drafts.filenames import fields, guess_speech, tokens, unspoken_words
from dysgrade.corpora.user.drafts.path_speakers import guess_speakers, ids_at, in_control_folder
from dysgrade.corpora.user.drafts.path_visits import Occasion, path_occasions
from dysgrade.corpora.user.drafts.patient_sheet import healthy_ids, read_patients, with_controls
from dysgrade.corpora.user.drafts.sheet_columns import NO_COLUMN, SCALES
from dysgrade.corpora.user.drafts.sheet_speakers import match_speakers
from dysgrade.corpora.user.drafts.visit_rows import visit_rows
from dysgrade.errors import UserError, some

AUDIO_SUFFIXES = (
    ".wav", ".flac", ".mp3", ".m4a", ".mp4", ".mov", ".aac", ".ogg", ".opus", ".webm", ".nsp",
    ".3gp", ".3gpp", ".3g2", ".3ga", ".amr", ".awb", ".aif", ".aiff", ".aifc", ".au", ".snd",
    ".avi", ".bwf", ".caf", ".dss", ".gsm", ".m4b", ".m4v", ".mka", ".mkv", ".mp2", ".mpg",
    ".mpeg", ".mts", ".nist", ".sph", ".oga", ".ogv", ".spx", ".rf64", ".w64", ".wave", ".weba",
    ".wma", ".wmv", ".asf", ".ac3", ".ape", ".wv", ".flv", ".voc",
)  # fmt: skip
TRANSCRIPTS = (".txt", ".lab", ".TXT", ".LAB")
MOST_LISTED = 50
EXAMPLES = 6

Speakers = dict[PurePath, str]


@dataclass(frozen=True)
class Answers:
    """What the user says where a folder or a sheet could be read in two ways."""

    speaker_at: str = ""
    group: str = ""
    tab: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # "id", "label" and so on: a header
    visit_at: str = ""
    dates: str = ""  # the order of day, month and year


def draft_study(
    folder: Path, sheet: Path | None, out: Path, answers: Answers | None = None
) -> list[str]:
    """Lines on what was guessed and left over. Writes manifest.csv and study.toml into `out`."""
    manifest, study = out / "manifest.csv", out / "study.toml"
    if existing := [str(path) for path in (manifest, study) if os.path.lexists(path)]:
        raise UserError(f"{some(existing)} exists already. Move it, or give another --out.")
    files, others = _audio_files(folder)
    answers = answers or Answers()
    speakers, patients, lines = (
        _from_sheet(files, sheet, answers) if sheet else _from_paths(files, answers)
    )
    rows, told = _with_visits(_rows(folder, speakers, out, answers.visit_at), patients, answers)
    settings, advice = _study(folder, rows)
    out.mkdir(parents=True, exist_ok=True)
    ignore_in_git(out, (manifest.name, study.name))
    rows.to_csv(manifest, index=False, mode="x", encoding="utf-8-sig")  # Excel needs the mark
    study.write_text(settings, encoding="utf-8")
    return [
        f"Drafted {manifest}: {len(rows)} recordings of {rows['speaker'].nunique()} speakers.",
        *lines,
        *told,
        _examples(rows.assign(path=list(map(str, rows.index)))),
        *_listed("Files that match no one patient", [f for f in files if f not in speakers]),
        *_listed("Patients with no file", sorted(set(patients.index) - set(speakers.values()))),
        *_listed("Kinds of file that are not taken as recordings", others),
        *_describe_speech(rows),
        *advice,
        f"Check both drafts, which git ignores. Then: dysgrade run {study}",
    ]


def _audio_files(folder: Path) -> tuple[list[PurePath], list[str]]:
    """The recordings under a folder, and the suffixes of its other files."""
    found = [
        PurePath(parent.relative_to(folder), name)
        for parent, names in walk(folder)
        for name in names
    ]
    files = [file for file in found if file.suffix.lower() in AUDIO_SUFFIXES]
    if not files:
        raise UserError(f"{folder} is not a folder with recordings ({some(AUDIO_SUFFIXES)}).")
    others = {file.suffix.lower() or "no suffix" for file in found}
    return files, sorted(others - {*AUDIO_SUFFIXES, *TRANSCRIPTS, ".csv", ".xlsx"})


def _listed(title: str, items: list) -> list[str]:
    return [f"{title} ({len(items)}): {some(items, MOST_LISTED)}"] if items else []


def _from_paths(
    files: list[PurePath], answers: Answers
) -> tuple[Speakers, pd.DataFrame, list[str]]:
    """Each file's speaker, the speakers' manifest columns, and what was guessed."""
    if answers.columns not in ({}, {"visit": NO_COLUMN}) or answers.tab or answers.group:
        raise UserError("--tab, --group and the columns' options need a --sheet.")
    speakers, place = guess_speakers(files, answers.speaker_at)
    patients = {name for file, name in speakers.items() if not in_control_folder(fields(file))}
    controls = set(speakers.values()) - patients
    lines = [f"With no sheet, the speaker is at '{place}' in the paths. --speaker-at changes that."]
    return speakers, _as_controls(controls), lines


def _from_sheet(
    files: list[PurePath], sheet: Path, answers: Answers
) -> tuple[Speakers, pd.DataFrame, list[str]]:
    patients, lines = read_patients(sheet, files, answers.tab, answers.columns)
    speakers = match_speakers(
        files, patients.index, healthy=healthy_ids(patients), at=answers.speaker_at,
        group=answers.group,
    )  # fmt: skip
    if not speakers:
        raise UserError(
            f"No path, such as {files[0]}, surely holds one of the IDs in {sheet} "
            f"({some(patients.index)}). Name their column with --id, or their place in the paths "
            "with --speaker-at."
        )
    elsewhere = {who for file, who in speakers.items() if not in_control_folder(fields(file))}
    patients = with_controls(patients, set(speakers.values()) - elsewhere)
    if controls := _unlisted_controls([f for f in files if f not in speakers], patients.index):
        patients = pd.concat([patients, _as_controls(set(controls.values()))]).fillna("")
        lines += _listed("Controls that the sheet does not list", sorted(set(controls.values())))
    return speakers | controls, patients, lines


def _unlisted_controls(unmatched: list[PurePath], ids: pd.Index) -> Speakers:
    """Speakers for the files in a folder of controls. Doubtful ones stay unmatched."""
    found: Speakers = {}
    if files := [file for file in unmatched if in_control_folder(fields(file))]:
        with suppress(UserError):
            found, _ = guess_speakers(files)
    taken = set(map(tokens, ids))
    return {
        file: f"control-{name}" if name.isdigit() or tokens(name) in taken else name
        for file, name in found.items()
    }


def _as_controls(names: set[str]) -> pd.DataFrame:
    index = pd.Index(sorted(names), dtype=str)
    return pd.DataFrame({"control": "yes"} if names else {}, index=index)


def _examples(rows: pd.DataFrame) -> str:
    """A table of a few files from across the folder, with what each got."""
    last = len(rows) - 1
    few = rows.iloc[sorted({round(i * last / (EXAMPLES - 1)) for i in range(EXAMPLES)})]
    visit = ["visit"] * ("visit" in rows)
    table = [("file", "speaker", *visit, "prompt", "label")]
    for row in few.to_dict("records"):
        prompt = f"[{row['task']}]" if row["task"] else row["text"][:40]
        grades = filter(None, (row.get("label"), row.get("score")))
        label = "(control)" if YES_NO.get(row.get("control", "").lower()) else ", ".join(grades)
        when = (row[column] or "-" for column in visit)
        table.append((row["path"], row["speaker"], *when, prompt or "-", label or "-"))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        f"  {'  '.join(map(str.ljust, row, widths, strict=True))}".rstrip() for row in table
    )


def _with_visits(
    rows: pd.DataFrame, patients: pd.DataFrame, answers: Answers
) -> tuple[pd.DataFrame, list[str]]:
    """The rows with their visits and their patients' columns, and what was guessed."""
    speakers: Speakers = dict(zip(rows.index, rows["speaker"], strict=True))
    if answers.columns.get("visit", "").lower() == NO_COLUMN:
        occasions = dict.fromkeys(speakers, Occasion())
    else:
        texts = dict(zip(rows.index, rows["text"], strict=True))
        occasions = path_occasions(speakers, texts, answers.visit_at)
    columns, lines = visit_rows(speakers, occasions, patients, answers.dates)
    return rows.loc[columns.index].join(columns), lines


def _rows(folder: Path, speakers: Speakers, out: Path, visit_at: str) -> pd.DataFrame:
    """Indexed by file."""
    prefix = PurePath(os.path.relpath(folder.resolve(), out.resolve()))
    unspoken = unspoken_words(speakers)
    visits = ids_at({f: fields(f) for f in speakers}, visit_at, "--visit-at") if visit_at else {}
    guesses = {
        file: guess_speech(file, who, {*unspoken[who], *tokens(visits.get(file, ""))})
        for file, who in speakers.items()
    }
    sayers = Counter(text for text, _ in {(guesses[f][0], s) for f, s in speakers.items()})
    several = len(set(speakers.values())) > 1
    rows = []
    for file, speaker in speakers.items():
        text, task = guesses[file]
        beside = [(folder / file).with_suffix(suffix) for suffix in TRANSCRIPTS]
        if transcript := next(filter(Path.is_file, beside), None):
            text, task = " ".join(read_text(transcript).split()), ""
        elif several and sayers[text] == 1:  # a name, more likely than a prompt
            text = ""
        rows.append(((prefix / file).as_posix(), speaker, text, task))
    return pd.DataFrame(
        rows, pd.Index(list(speakers), dtype=object), ["path", "speaker", "text", "task"]
    )


def _describe_speech(rows: pd.DataFrame) -> list[str]:
    texts, tasks = (sorted(set(rows[column]) - {""}) for column in ("text", "task"))
    neither = rows["path"][(rows["text"] == "") & (rows["task"] == "")].tolist()
    lines = _listed("Tasks, from the file names", tasks)
    if texts:
        lines.append(f"Texts, from .txt files or else the file names: {some(texts, 10)}")
    if neither:
        lines += _listed("Rows that still need a text or a task", neither)
        lines.append("A passage needs its words: in the manifest, or in a .txt beside the file.")
    return lines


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
        return [], [
            "A study needs a label or a score: add a column, or name the sheet's with --label or "
            "--score. `dysgrade assess` needs neither."
        ]
    if all(label_number(label) is not None for label in found.values()):
        return [], []
    scale = next((scale for scale in SCALES if found.keys() <= set(scale)), None)
    order = [found[key] for key in scale or found if key in found]
    setting = f"classes = {json.dumps(order, ensure_ascii=False)}"
    if scale:
        return [setting], [f"The classes, in order: {some(order, 20)}."]
    return [f"# {setting}"], ["Put labels.classes in the classes' order, and remove its '#'."]
