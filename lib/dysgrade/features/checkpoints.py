"""Find a checkpoint, in a folder, the Hugging Face cache or the Hub, without loading it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from dysgrade.errors import UserError

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
DESCRIPTIONS = ("config.json", "vocab.json")
WAY_ON_FOR_A_STUDY = (
    "Run `make models` with internet access, or give a folder: "
    "--set encoders.<name>.checkpoint=FOLDER."
)


@dataclass(frozen=True)
class Checkpoint:
    source: str  # the Hub name, or a local folder's own name
    folder: Path
    revision: str  # a digest of its files, the same wherever they are kept


def locate(checkpoint: str, way_on: str = WAY_ON_FOR_A_STUDY) -> tuple[str, Path]:
    """A name fit for publishing, and the folder. The Hub is asked only for what is not cached."""
    folder = Path(checkpoint).expanduser()
    if folder.is_dir():
        if not _is_complete(folder):
            raise UserError(f"The checkpoint folder {folder} needs config.json and its weights.")
        return folder.resolve().name, folder.resolve()
    if folder.is_absolute() or checkpoint.startswith("."):
        raise UserError(f"The checkpoint folder {folder} does not exist.")
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(checkpoint, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return checkpoint, Path(config).parent
        return checkpoint, _download(checkpoint)
    except Exception as error:  # the Hub's client and its HTTP library share no base class
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"The checkpoint {checkpoint} cannot be had ({cause}). {way_on}") from None


def files_of(folder: Path) -> list[Path]:
    descriptions = [folder / name for name in DESCRIPTIONS if (folder / name).is_file()]
    return descriptions + _weights(folder)


def revision_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in files_of(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _weights(folder: Path) -> list[Path]:
    return next((found for pattern in WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(_weights(folder))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    # The small files go first, so that weights in the cache mean a finished download.
    for pattern in ("*.json", *WEIGHTS):
        folder = Path(snapshot_download(name, allow_patterns=pattern))
        if _is_complete(folder):
            return folder
    raise FileNotFoundError("it has no PyTorch weights")
