"""Remember what was learned from a file for as long as its size and time stamps stay the same."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dysgrade.archive.files import read_json, write_json
from dysgrade.errors import UserError


def stamp(path: Path) -> list[int] | None:
    """A file's size and times. The change time catches a replacement that keeps the others."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Memo:
    """Nothing is written until `save`, so that a refused run leaves no trace."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.used: set[str] = set()  # the names that were asked for
        self._entries = _read(path)
        self._new: dict[str, Any] = {}

    def get(self, name: str, stamps: Any) -> Any:
        self.used.add(name)
        entry = self._entries.get(name)
        return entry[1] if entry and entry[0] == stamps else None

    def put(self, name: str, stamps: Any, value: Any) -> None:
        self.used.add(name)
        if self._entries.get(name) != [stamps, value]:
            self._entries[name] = self._new[name] = [stamps, value]

    def names(self) -> set[str]:
        return set(self._entries)

    def save(self) -> None:
        """Add the new entries to the file as it is now, so that no forgotten one comes back."""
        if self._new:
            write_json(self.path, _read(self.path) | self._new)

    def forget(self, names: Iterable[str]) -> None:
        """Take entries out of the file, at once."""
        for name in names:
            del self._entries[name]
        write_json(self.path, self._entries)


def _read(path: Path) -> dict[str, Any]:
    """The entries. A missing or truncated memo has none."""
    try:
        entries = read_json(path)
    except FileNotFoundError:
        return {}
    except ValueError:
        entries = {} if b'{\n "'.startswith(path.read_bytes()[:4]) else None
    if isinstance(entries, dict) and all(map(_is_entry, entries.values())):
        return entries
    raise UserError(f"dysgrade did not write {path}. Move it away, or give another --out.")


def _is_entry(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2
