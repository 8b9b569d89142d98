"""Find a checkpoint on this machine and know it by its contents, for a study or for a model."""

from concurrent.futures import Future, ThreadPoolExecutor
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
    stamps = _stamps(folder)
    revision = (memo and memo.get(str(folder), stamps)) or _hashing(folder, repr(stamps)).result()
    if memo:
        memo.put(str(folder), stamps, revision)
    return Checkpoint(name, folder, revision)


def find_copy(source: str, revision: str | None, given: str | Path | None) -> Checkpoint:
    """The copy of `source` that has this `revision`, or without one, the first of its kind.

    `given` is a checkpoint's folder, or a folder of those, and takes the place of the Hub.
    """
    found = []
    for candidate in _candidates(source, given):
        found.append(checkpoint := find_checkpoint(candidate, way_on=WAY_ON))
        if checkpoint.revision == revision or (revision is None and is_like(checkpoint, source)):
            return checkpoint
    if revision is None:
        return found[0]
    raise UserError(
        f"The model was fitted with revision {revision} of {source}, and {given or 'this copy'} "
        f"has {some(each.revision for each in found)}, which would give other scores. {WAY_ON}"
    )


def start_hashing(source: str, given: str | Path | None) -> None:
    """Begin the slow part of `find_copy` on another core."""
    folder = locate(_candidates(source, given)[0], WAY_ON)[1]
    _hashing(folder, repr(_stamps(folder)))


def is_like(checkpoint: Checkpoint, source: str) -> bool:
    """Whether both are Whisper, or neither is, as far as the Hub name `source` tells."""
    return checkpoint.is_whisper == ("whisper" in source)


@lru_cache
def _hashing(folder: Path, stamps: str) -> Future[str]:
    thread = ThreadPoolExecutor(1)
    revision = thread.submit(revision_of, folder)
    thread.shutdown(wait=False)
    return revision


def _stamps(folder: Path) -> list[object]:
    return [stamp(path) for path in files_of(folder)]


def _candidates(source: str, given: str | Path | None) -> list[str]:
    if not given:
        if "/" not in source:
            raise UserError(f"The model was fitted with a local checkpoint, '{source}'. {WAY_ON}")
        return [source]
    top = Path(given).expanduser()
    inner = [] if (top / "config.json").is_file() else sorted(top.glob("*/config.json"))
    return [str(folder.absolute()) for folder in [config.parent for config in inner] or [top]]
