"""Remember what was learned from a file for as long as its size and time stamps stay the same."""

from pathlib import Path
from typing import Any

from dysgrade.archive.files import read_json, write_json


def stamp(path: Path) -> list[int] | None:
    """The change time catches a replacement that keeps the size and the modification time."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Memo:
    """Nothing is written until `save`, so that a refused run leaves no trace."""

    def __init__(self, path: Path) -> None:
        self._path, self._changed = path, False
        try:
            self._entries = read_json(path)
        except (FileNotFoundError, ValueError):
            self._entries = {}

    def get(self, name: str, stamps: Any) -> Any:
        entry = self._entries.get(name)
        return entry[1] if entry and entry[0] == stamps else None

    def put(self, name: str, stamps: Any, value: Any) -> None:
        if self._entries.get(name) != [stamps, value]:
            self._entries[name], self._changed = [stamps, value], True

    def save(self) -> None:
        if self._changed:
            write_json(self._path, self._entries)
