"""Minsk 2020: sustained /a/ and /i/ from people with ALS and from healthy people."""

import re
from pathlib import Path

import pandas as pd

from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker, Visit, with_recordings
from dysgrade.corpora.sheets.tables import numbers, read_table
from dysgrade.errors import UserError, some

# The workbooks beside it disagree on five people; this file agrees with the publication.
TABLE = "Minsk2020_ALS_dataset.csv"
DIAGNOSIS = "diagnosis (als)"
COLUMNS = ("id", "sex", "age", DIAGNOSIS)
FOLDERS = {"0": "HC", "1": "ALS"}
CLASSES = {"0": "healthy", "1": "ALS"}
VOWELS = ("a", "i")


def read_minsk(path: Path) -> Corpus:
    """The corpus in the published folder, or in the folder that it was unpacked into."""
    root = _find_root(path)
    table = read_table(root / TABLE, COLUMNS)
    names = _speaker_names(table)
    speakers = tuple(
        Speaker(name, (Visit(CLASSES[diagnosis], age=age),), sex=sex.lower())
        for name, diagnosis, age, sex in zip(
            names, table[DIAGNOSIS], numbers(table, "age"), table["sex"], strict=True
        )
    )
    recordings = tuple(
        Recording(
            f"{name}_{vowel}", root / f"{name.replace('-', '/')}_{vowel}.wav", name, task=vowel
        )
        for name in names
        for vowel in VOWELS
    )
    present = {file for folder in FOLDERS.values() for file in (root / folder).glob("*.wav")}
    unlisted = sorted(present - {recording.path for recording in recordings})
    features = {column: numbers(table, column) for column in table if column not in COLUMNS}
    return Corpus(
        root,
        with_recordings(speakers, recordings),
        tuple(Exclusion(file, f"unlisted: no row in {TABLE}") for file in unlisted),
        classes=tuple(CLASSES.values()),
        features=pd.DataFrame(features, index=table.index).set_axis(
            pd.Index(names, name="speaker")
        ),
    )


def _find_root(path: Path) -> Path:
    found = [path / TABLE] if (path / TABLE).is_file() else sorted(path.glob(f"*/{TABLE}"))
    if len(found) != 1:
        raise UserError(
            f"{path} is not one copy of Minsk 2020. Give the folder that holds {TABLE}, ALS and HC."
        )
    return found[0].parent


def _speaker_names(table: pd.DataFrame) -> list[str]:
    """Such as ALS-024. The group is part of a name, since three numbers occur in both."""
    known = table[DIAGNOSIS].isin(FOLDERS) & table["sex"].str.lower().isin(("f", "m", ""))
    known &= table["id"].map(lambda cell: bool(re.fullmatch(r"[0-9]{1,3}", cell))).astype(bool)
    if not known.all():
        raise UserError(
            f"{TABLE}, line {some(table.index[~known])}: expected a number as the ID, F or M as "
            "the sex, and 0 or 1 as the diagnosis. Restore the published file."
        )
    names = table[DIAGNOSIS].map(FOLDERS).astype(str) + "-" + table["id"].str.zfill(3)
    if names.duplicated().any():
        raise UserError(
            f"{TABLE} lists {some(names[names.duplicated()])} twice. Restore the published file."
        )
    return list(names)
