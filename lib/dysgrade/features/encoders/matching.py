"""Find a checkpoint on this machine and know it by its contents, for a study or for a model."""

from functools import lru_cache
from pathlib import Path

from dysgrade.archive.memo import Memo, stamp
from dysgrade.errors import UserError, some
from dysgrade.features.encoders.checkpoints import (
    WAY_ON_FOR_A_STUDY,
    Checkpoint,
    files_of,
    locate,
    revision_of,
)

WAY_ON = "Give a copy of it with --checkpoint FOLDER."


def find_checkpoint(
    source: str, memo: Memo | None = None, way_on: str = WAY_ON_FOR_A_STUDY
) -> Checkpoint:
    """The checkpoint with this Hub name, or in this folder.

    Unchanged files are hashed once in a process, and not at all if the `memo` knows them.
    """
    name, folder = locate(source, way_on)
    stamps = [stamp(path) for path in files_of(folder)]
    revision = (memo and memo.get(str(folder), stamps)) or _revision(folder, repr(stamps))
    if memo:
        memo.put(str(folder), stamps, revision)
    return Checkpoint(name, folder, revision)


def find_copy(source: str, revision: str | None, given: str | Path | None) -> Checkpoint:
    """The copy of `source` that has this `revision`, or without one, the first of its kind.

    `given` is a checkpoint's folder, or a folder of those, and takes the place of the Hub.
    """
    if not given and "/" not in source:
        raise UserError(f"The model was fitted with a local checkpoint, '{source}'. {WAY_ON}")
    found = []
    for candidate in _in_folder(Path(given).expanduser()) if given else [source]:
        found.append(checkpoint := find_checkpoint(candidate, way_on=WAY_ON))
        if checkpoint.revision == revision or (revision is None and is_like(checkpoint, source)):
            return checkpoint
    if revision is None:
        return found[0]
    raise UserError(
        f"The model was fitted with revision {revision} of {source}, and {given or 'this copy'} "
        f"has {some(each.revision for each in found)}, which would give other scores. {WAY_ON}"
    )


def is_like(checkpoint: Checkpoint, source: str) -> bool:
    """Whether both are Whisper, or neither is, as far as the Hub name `source` tells."""
    return checkpoint.is_whisper == ("whisper" in source)


@lru_cache
def _revision(folder: Path, stamps: str) -> str:
    return revision_of(folder)


def _in_folder(given: Path) -> list[str]:
    inner = [] if (given / "config.json").is_file() else sorted(given.glob("*/config.json"))
    return [str(folder.absolute()) for folder in [config.parent for config in inner] or [given]]
