"""The index of a run's predictions, which says what each table is, so that no name is parsed."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from dysgrade.archive.files import digest_of, read_csv, read_json
from dysgrade.archive.keys import key_of
from dysgrade.archive.released import released_entries
from dysgrade.errors import UserError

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
    # Rows of one kind stand in this order. By default a model comes after the published systems
    # and before ours. With None, it is left out of the tables that compare the models.
    place: int | None = 90
    phrase: str = ""  # what the audit's sentences call it, if not by its name

    def variant(
        self, suffix: str, title: str, role: Role, parts: Iterable[str] = (), phrase: str = ""
    ) -> Self:
        """The entry of another version of this model."""
        return replace(
            self,
            name=f"{self.name}_{suffix}",
            title=title,
            role=role,
            variant_of=self.variant_of or self.name,
            parts=tuple(parts),
            phrase=phrase,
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
    """A folder's entries, by name. A network that is still in training has one, and no table."""
    entries: list[Entry] = []
    for path in sorted(folder.glob("index/[!.]*.json")):
        try:
            entries += map(_entry, read_json(path))
        except ValueError, TypeError:
            raise _damaged(path) from None
    # Version 0.1 wrote no index, and its tables may lie beside newer ones.
    names = {path.stem for path in folder.glob("predictions/[!.]*.csv")}
    if (status := folder / "status.json").is_file():
        names |= set(read_result(status))
    entries += map(_entry, released_entries(names - {entry.name for entry in entries}))
    return {entry.name: entry for entry in entries}


def prediction_files(folder: Path) -> dict[Entry, Path]:
    """The paths of the tables in a folder's predictions/."""
    paths = {e: folder / "predictions" / f"{name}.csv" for name, e in read_index(folder).items()}
    return {entry: path for entry, path in paths.items() if path.is_file()}


def read_predictions(folder: Path) -> dict[Entry, pd.DataFrame]:
    """The tables in a folder's predictions/."""
    return {entry: read_result(path) for entry, path in prediction_files(folder).items()}


def read_result(path: Path) -> Any:
    """The content of a result file, which is a table or JSON."""
    try:
        return read_csv(path) if path.suffix == ".csv" else read_json(path)
    except ValueError:
        raise _damaged(path) from None


def predictions_digest(folder: Path) -> str:
    """A digest of the tables in a folder's predictions/, or "" if it has none."""
    digests = {path.name: digest_of(path) for path in folder.glob("predictions/[!.]*.csv")}
    return key_of(digests) if digests else ""


def _entry(listed: dict[str, Any]) -> Entry:
    entry = Entry(**listed)
    return replace(entry, parts=tuple(entry.parts))


def _damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged. Restore it from git, or run its study again.")
