"""The index of a run's predictions, which says what each table is, so that no name is parsed."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from dysgrade.archive.files import digest_of, read_csv, read_json
from dysgrade.archive.keys import key_of

Role = Literal[
    "grader",  # a whole model
    "baseline",  # what a grader should beat
    "confound",  # what should predict nothing
    "permuted",  # a grader on shuffled labels
    "ablation",  # a grader without some of its parts
    "selection",  # the ablation that the inner folds choose
    "exploratory",  # its features were fixed by people who had seen all of their speakers
]


@dataclass(frozen=True)
class Entry:
    name: str  # of its files, and in summary.json
    title: str
    role: Role = "grader"
    variant_of: str = ""  # the name of the whole model, for any other version of it
    parts: tuple[str, ...] = ()  # those that an ablation keeps
    official: bool = False  # on the corpus's own split, and not in cross-validation
    unreferenced: bool = False  # without the control reference that its run has

    def variant(self, suffix: str, title: str, role: Role, parts: Iterable[str] = ()) -> Self:
        whole = self.variant_of or self.name
        name = f"{self.name}_{suffix}"
        return replace(
            self, name=name, title=title, role=role, variant_of=whole, parts=tuple(parts)
        )

    def permuted(self) -> Self:
        return self.variant("permuted", f"{self.title}, permuted", "permuted")

    def without_reference(self) -> Self:
        title = f"{self.title}, no reference"
        return replace(
            self.variant("unreferenced", title, "ablation", self.parts), unreferenced=True
        )

    def on_official_split(self) -> Self:
        return replace(self, name=f"{self.name}_official", official=True)


def index_file(method: str, entries: Iterable[Entry]) -> dict[str, list[dict[str, Any]]]:
    """A method's part of the index, by its path. It lies beside predictions/."""
    return {f"index/{method}.json": [asdict(entry) for entry in entries]}


def read_index(folder: Path) -> dict[str, Entry]:
    """The entries of the tables in a folder's predictions/, by name."""
    listed = (each for path in sorted(folder.glob("index/[!.]*.json")) for each in read_json(path))
    return {each["name"]: Entry(**each | {"parts": tuple(each["parts"])}) for each in listed}


def read_predictions(folder: Path) -> dict[Entry, pd.DataFrame]:
    """The tables in a folder's predictions/."""
    entries = read_index(folder).values()
    return {entry: read_csv(folder / "predictions" / f"{entry.name}.csv") for entry in entries}


def predictions_digest(folder: Path) -> str:
    """A digest of the tables in a folder's predictions/, or "" if it has none."""
    digests = {path.name: digest_of(path) for path in folder.glob("predictions/[!.]*.csv")}
    return key_of(digests) if digests else ""
