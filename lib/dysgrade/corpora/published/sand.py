"""SAND task 1: five vowels and three syllable trains from each subject, in five classes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker, Visit, with_recordings
from dysgrade.corpora.sheets.cells import label_key
from dysgrade.corpora.sheets.tables import numbers, read_table
from dysgrade.corpora.user.new_speakers import class_of
from dysgrade.errors import UserError, some
from dysgrade.studies.settings import Labels

CLASSES = ("Severe", "Moderate", "Mild", "No dysarthria", "Healthy")  # SAND's 1 to 5
TASK_FOLDERS = {
    "a": "phonationA", "e": "phonationE", "i": "phonationI", "o": "phonationO", "u": "phonationU",
    "pa": "rhythmPA", "ta": "rhythmTA", "ka": "rhythmKA",
}  # fmt: skip
WORKBOOK, TEST_WORKBOOK = "sand_task_1.xlsx", "sand_task1_test.xlsx"
LABELLED_SHEET, TEST_SHEET = "SAND - TRAINING set - Task 1", "SAND - TESTING set - Task 1"
SPLIT_SHEETS = {"train": "Training Baseline - Task 1", "validation": "Validation Baseline - Task 1"}
SEXES = {"f": "f", "female": "f", "m": "m", "male": "m"}


def read_sand(path: Path) -> Corpus:
    """The corpus in the folder task1, or in a folder above it. The test set may be absent."""
    root = _find_root(path)
    speakers = _labelled_speakers(root / WORKBOOK)
    notes = []
    if (root / TEST_WORKBOOK).is_file():
        table = read_table(root / TEST_WORKBOOK, ["id"])
        speakers += [replace(s, split="test") for s in _speakers(table, [""] * len(table))]
    else:
        notes.append(f"There is no {TEST_WORKBOOK}, so no submission is written.")
    names = pd.Index([speaker.speaker for speaker in speakers])
    if names.has_duplicates:
        raise UserError(
            f"The workbooks in {root} list {some(names[names.duplicated()])} more than once. "
            "Keep one row for each subject."
        )
    if unknown := sum(not speaker.sex for speaker in speakers):
        notes.append(f"The sex of {unknown} subjects is not given as F or M, and is left empty.")
    recordings = tuple(
        Recording(f"{s.speaker}_{folder}", audio_path(root, s, task), s.speaker, task=task)
        for s in speakers
        for task, folder in TASK_FOLDERS.items()
    )
    unlisted = _unlisted(root, recordings)
    return Corpus(root, with_recordings(speakers, recordings), unlisted, CLASSES, tuple(notes))


def audio_path(root: Path, speaker: Speaker, task: str) -> Path:
    part, folder = "test" if speaker.split == "test" else "training", TASK_FOLDERS[task]
    return root / part / folder / f"{speaker.speaker}_{folder}.wav"


def class_numbers(labels: Labels) -> list[int]:
    """SAND's own number for each of a run's classes, however they are ordered, renamed or merged.

    A merged class has the number of the member whose name it keeps.
    """
    ranks = [class_of(Visit(name), labels) for name in CLASSES]
    found = []
    for rank, name in enumerate(labels.classes):
        members = [index for index, own in enumerate(ranks) if own == rank]
        members = [i for i in members if label_key(CLASSES[i]) == label_key(name)] or members
        if len(members) != 1:
            raise UserError(
                f"the class '{name}' has no one number among SAND's 1 to 5. Let a merged class "
                "keep the name of the member whose number it should have"
            )
        found.append(members[0] + 1)
    return found


def submission_table(speakers: Sequence[str], classes: Sequence[int]) -> pd.DataFrame:
    """IDs as the test workbook has them, in order, with their classes.

    `speakers` are names such as ID004, and `classes` are SAND's numbers.
    """
    rows = [
        (int(speaker.removeprefix("ID")), int(number))
        for speaker, number in zip(speakers, classes, strict=True)
    ]
    return pd.DataFrame(sorted(rows), columns=["ID", "CLASS"])


def _find_root(path: Path) -> Path:
    for pattern in (WORKBOOK, f"task1/{WORKBOOK}", f"*/task1/{WORKBOOK}"):
        found = sorted(path.glob(pattern))
        if len(found) > 1:
            raise UserError(f"{path} holds several copies of SAND: {some(found)}. Give one folder.")
        if found:
            return found[0].parent
    raise UserError(
        f"{path} holds no {WORKBOOK}. Unpack SAND and give its folder task1, "
        "which holds that workbook and the folder training."
    )


def _labelled_speakers(workbook: Path) -> list[Speaker]:
    table = read_table(workbook, ["id", "class"], LABELLED_SHEET)
    number = numbers(table, "class")
    if (wrong := ~number.isin(range(1, len(CLASSES) + 1))).any():
        raise UserError(
            f"{workbook}, line {some(table.index[wrong])}: Class must be 1 to 5. "
            "Correct or remove the row."
        )
    speakers = _speakers(table, [CLASSES[int(n) - 1] for n in number])
    unsplit = {speaker.speaker for speaker in speakers}
    splits: dict[str, str] = {}
    for split, sheet in SPLIT_SHEETS.items():
        names = set(_names(read_table(workbook, ["id"], sheet)))
        if stray := names - unsplit:
            raise UserError(
                f"{workbook}: '{sheet}' lists {some(sorted(stray))}, which is in the other "
                f"baseline sheet or is not in '{LABELLED_SHEET}'. Make the sheets agree."
            )
        unsplit -= names
        splits |= dict.fromkeys(names, split)
    return [replace(speaker, split=splits.get(speaker.speaker, "")) for speaker in speakers]


def _speakers(table: pd.DataFrame, labels: Sequence[str]) -> list[Speaker]:
    sexes = table["sex"] if "sex" in table else [""] * len(table)
    columns = zip(_names(table), labels, numbers(table, "age"), sexes, strict=True)
    return [
        Speaker(name, (Visit(label, age=age),), sex=SEXES.get(sex.lower(), ""))
        for name, label, age, sex in columns
    ]


def _names(table: pd.DataFrame) -> list[str]:
    """ID004, as in the file names, from either ID004 or 4."""
    names = []
    for line, cell in table["id"].items():
        match = re.fullmatch(r"(?:ID)?([0-9]{1,6})", cell, re.IGNORECASE)
        if not match:
            raise UserError(
                f"{table.attrs['source']}, line {line}: '{cell}' is not an ID such as ID004 or 4."
            )
        names.append(f"ID{int(match[1]):03d}")
    return names


def _unlisted(root: Path, recordings: Sequence[Recording]) -> tuple[Exclusion, ...]:
    present = {file for part in ("training", "test") for file in (root / part).rglob("[!.]*.wav")}
    return tuple(
        Exclusion(file, "unlisted: not a task of a subject in the workbooks")
        for file in sorted(present - {recording.path for recording in recordings})
    )
