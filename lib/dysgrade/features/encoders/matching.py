"""Find, on this machine, the checkpoint that a model was fitted with."""

from pathlib import Path

from dysgrade.errors import UserError, some
from dysgrade.features.encoders.checkpoints import Checkpoint, locate, revision_of

WAY_ON = "Give a copy of it with --checkpoint FOLDER."


def find_copy(source: str, revision: str | None, given: str | Path | None) -> Checkpoint:
    """`given` is a checkpoint's folder, or a folder of those. No `revision` accepts any."""
    found = []
    for folder in _in_folder(Path(given).expanduser()) if given else [_from_hub(source)]:
        if revision is None:
            return Checkpoint(folder.name if given else source, folder, "")
        found.append(revision_of(folder))
        if found[-1] == revision:
            return Checkpoint(source, folder, revision)
    raise UserError(
        f"The model was fitted with revision {revision} of {source}, and {given or 'this copy'} "
        f"has {some(found)}, which would give other scores. {WAY_ON}"
    )


def _in_folder(given: Path) -> list[Path]:
    inner = [] if (given / "config.json").is_file() else sorted(given.glob("*/config.json"))
    return [locate(str(folder.absolute()))[1] for folder in [c.parent for c in inner] or [given]]


def _from_hub(source: str) -> Path:
    if "/" not in source:
        raise UserError(f"The model was fitted with a local checkpoint, '{source}'. {WAY_ON}")
    return locate(source, WAY_ON)[1]
