"""What splitting gives."""

from dataclasses import dataclass
from pathlib import Path

from dysgrade.assess.splitting.protocol import Item
from dysgrade.errors import some

EARLIER = "earlier attempt"
UNFINISHED = "seems unfinished"
BY_ORDER = "placed by its order, as little was recognised"
OTHER_VOICE = "may be the clinician's voice"
LABEL_WIDTH = 40


@dataclass(frozen=True)
class Mark:
    """An attempt at an item, in seconds."""

    item: Item
    start: float
    end: float
    note: str = ""  # EARLIER, or a reason to listen to it


@dataclass(frozen=True)
class SplitFile:
    path: Path
    grid: Path
    found: tuple[Mark, ...] = ()  # in order of time
    missing: tuple[Item, ...] = ()
    corrected: bool = False  # the marks are those of an edited TextGrid
    reason: str = ""  # why the file, or some of the protocol, could not be searched
    speaker: str = ""

    def notes(self) -> list[str]:
        """What a reader of the results must know."""
        name, absent = self.grid.stem, [f"{_short(i)} (line {i.line})" for i in self.missing]
        lines = [f"{name}: {self.reason}"] if self.reason else []
        if absent:
            lines.append(f"{name}: not found: {some(absent, 20 if self.found else 3)}.")
        for note in (OTHER_VOICE, UNFINISHED, BY_ORDER):
            if own := [
                f"{_short(m.item)} at {clock(m.start)}" for m in self.found if m.note == note
            ]:
                lines.append(f"{name}: {note}, so listen to it: {some(own)}.")
        return lines


@dataclass(frozen=True)
class Split:
    manifest: Path
    files: tuple[SplitFile, ...]
    rows: int  # of the manifest, with a text or a task

    def notes(self) -> list[str]:
        return [note for file in self.files for note in file.notes()]

    def summary(self) -> list[str]:
        """The lines that the command prints."""
        return [
            f"{file.grid.stem}: {len(file.found)} of {len(file.found) + len(file.missing)} items"
            + (", as corrected in its TextGrid." if file.corrected else ".")
            for file in self.files
            if file.found or file.missing
        ]


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def _short(item: Item) -> str:
    label = item.label if len(item.label) <= LABEL_WIDTH else f"{item.label[:LABEL_WIDTH]}..."
    return label if item.task else f"'{label}'"
