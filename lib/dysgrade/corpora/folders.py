"""Find files under a corpus's folder, whatever system wrote their names."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath


def walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, sorted. Links are followed once; hidden names skipped."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield Path(parent), sorted(name for name in files if not name.startswith("."))


def casefolded(text: str) -> str:
    """The text in a form that ignores letter case, spacing, width and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def locate(entries: Sequence[str], root: Path) -> list[Path]:
    """The files that a manifest in `root` names. One that is not there keeps its given name."""
    entries = [entry.replace("\\", "/") for entry in entries]
    children = cache(_children)

    def spelled(path: Path) -> Path:
        if os.path.exists(path) or path == path.parent:  # noqa: PTH110 (never raises)
            return path
        parent = spelled(path.parent)
        return children(parent).get(casefolded(path.name)) or parent / path.name

    def place(entry: str) -> Path:
        return Path.home() / entry[2:] if entry.startswith("~/") else root / entry

    def found(option: dict[str, Path]) -> int:
        return sum(os.path.exists(spelled(path)) for path in option.values())  # noqa: PTH110

    moved = max(_from_windows([e for e in entries if e[1:3] == ":/"], root), key=found)
    return [spelled(moved.get(entry) or place(entry)) for entry in entries]


def _children(folder: Path) -> dict[str, Path | None]:
    """A folder's entries by folded name; None where two share one."""
    named: dict[str, Path | None] = {}
    with suppress(OSError, ValueError):
        for child in folder.iterdir():
            named[casefolded(child.name)] = None if casefolded(child.name) in named else child
    return named


def _from_windows(entries: list[str], root: Path) -> list[dict[str, Path]]:
    """Where paths with a drive letter may be: under WSL's mounts, or moved together into `root`.

    All lose the same leading folders, so that two files never become one.
    """
    parts = {entry: PureWindowsPath(entry).parts for entry in entries}
    levels = zip(*(path[:-1] for path in parts.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(map(str.lower, names))) == 1, levels)))
    options = [{e: Path("/mnt", e[0].lower(), *path[1:]) for e, path in parts.items()}]
    options += [
        {entry: root.joinpath(*path[dropped:]) for entry, path in parts.items()}
        for dropped in range(1, shared + 1)
    ]
    return options
