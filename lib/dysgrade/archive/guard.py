"""frozen/<run>.json, and the guard that keeps a run's name tied to what it first ran."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dysgrade.archive.files import read_json, write_json
from dysgrade.archive.keys import key_of
from dysgrade.archive.provenance import provenance
from dysgrade.errors import UserError
from dysgrade.studies.languages import language_of

FORMAT_VERSION = 1
MOST_SHOWN = 12
SECTIONS = {"config_hash", "settings", "speakers"}  # by which a frozen file is known
EXTRA = "extra_features"  # a section that only the runs with such features have


class FrozenOtherwise(UserError):
    """The guard's refusal, with a line for each value that differs."""

    def __init__(self, message: str, changes: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.changes = changes


def read_frozen(path: Path) -> dict[str, Any] | None:
    """The frozen run, with its languages under their one name, or None if there is no file."""
    try:
        frozen = read_json(path)
    except FileNotFoundError:
        return None
    except ValueError:
        raise UserError(f"{path} is damaged. Restore it from git, or delete it.") from None
    if not (isinstance(frozen, dict) and frozen.keys() >= SECTIONS):
        raise UserError(f"dysgrade did not write {path}. Move it away, or use another --name.")
    for table in (frozen["settings"], *frozen["settings"].get("encoders", ())):
        if "language" in table:
            table["language"] = language_of(table["language"])
    return frozen


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """One line for each value that differs, under its dotted key."""
    before, after = dict(_flatten(old)), dict(_flatten(new))
    return [
        f"{key}: {before.get(key, 'absent')} -> {after.get(key, 'absent')}"
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
    ]


def check(path: Path, sections: Mapping[str, Any], refreeze: bool, advice: str = "") -> bool:
    """Whether the sections match the frozen file. Without `refreeze`, a mismatch is refused."""
    frozen = read_frozen(path)
    if frozen is None:
        return False
    changes = differences({name: frozen.get(name, {}) for name in sections}, sections)
    if changes and not refreeze:
        shown = changes[:MOST_SHOWN]
        if len(changes) > MOST_SHOWN:
            shown.append(f"and {len(changes) - MOST_SHOWN} more")
        raise FrozenOtherwise(
            f"The run '{path.stem}' was frozen with other values:\n  "
            + "\n  ".join(shown)
            + "\nGive this run a new name (--name, or NAME= for make), or replace the frozen"
            " run (--refreeze, or REFREEZE=1). Nothing was changed." + advice,
            changes,
        )
    return not changes


def freeze(path: Path, sections: Mapping[str, Any], checkpoints: Mapping[str, str]) -> None:
    at_freezing = {**provenance(), "checkpoints": dict(checkpoints)}
    write_json(
        path,
        {
            "format_version": FORMAT_VERSION,
            "config_hash": key_of(sections["settings"]),
            "at_freezing": at_freezing,
            **{name: value for name, value in sections.items() if value or name != EXTRA},
        },
    )


def _flatten(value: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flatten(item, f"{prefix}{key}.")
    else:
        yield prefix[:-1], json.dumps(value, ensure_ascii=False)
