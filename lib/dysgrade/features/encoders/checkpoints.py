"""Find a checkpoint, in a folder, the Hugging Face cache or the Hub, without loading it."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dysgrade.errors import UserError

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
DESCRIPTIONS = ("config.json", "vocab.json")
WHISPER_DESCRIPTIONS = ("config.json", "generation_config.json", "tokenizer.json")
PREPROCESSING = ("processor_config.json", "preprocessor_config.json")  # in order of preference
LONGEST_WAIT_S = 24 * 3600
WAY_ON_FOR_A_STUDY = (
    "Run `make models` with internet access, or give a folder: "
    "--set encoders.<name>.checkpoint=FOLDER."
)


@dataclass(frozen=True)
class Checkpoint:
    source: str  # the Hub name, or a local folder's own name
    folder: Path
    revision: str  # a digest of its files, the same wherever they are kept

    @cached_property
    def is_whisper(self) -> bool:
        return _is_whisper(self.folder)


def locate(checkpoint: str, way_on: str = WAY_ON_FOR_A_STUDY) -> tuple[str, Path]:
    """A name fit for publishing, and the folder. The Hub is asked only for what is not cached."""
    folder = Path(checkpoint).expanduser()
    if folder.is_dir():
        if not _is_loadable(folder):
            raise UserError(f"The checkpoint folder {folder} needs config.json and its weights.")
        return folder.resolve().name, folder.resolve()
    if folder.is_absolute() or checkpoint.startswith("."):
        raise UserError(f"The checkpoint folder {folder} does not exist.")
    _limit_timeouts()
    with _explained(f"The checkpoint {checkpoint} cannot be had", way_on):
        folder = _cached(checkpoint) or _download(checkpoint)
    for file in _lacking(folder):
        fault = f"The cached copy of {checkpoint} lacks {file}, which cannot be fetched"
        with _explained(fault, way_on):
            _fetch(checkpoint, file, commit=folder.name)
    return checkpoint, folder


def files_of(folder: Path) -> list[Path]:
    """Every file that the revision depends on."""
    return _present(folder, (*_descriptions(folder), *PREPROCESSING)) + _weights(folder)


def revision_of(folder: Path) -> str:
    """A digest of all that decides the checkpoint's output."""
    digest = hashlib.sha256()
    for path in _present(folder, _descriptions(folder)) + _weights(folder):
        digest.update(_sha256(path))
    if not normalises(folder):  # a copy without the file that says so gives other values
        digest.update(b"do_normalize=false")
    return digest.hexdigest()[:32]


def normalises(folder: Path) -> bool:
    """Whether the checkpoint expects zero mean and unit variance, as it does unless it says not."""
    for path in _present(folder, PREPROCESSING):
        described = _read(path)
        extractor = described.get("feature_extractor", described)
        if "do_normalize" in extractor:
            return bool(extractor["do_normalize"])
    return True


def _sha256(path: Path) -> bytes:
    """In large blocks, so that a thread seldom has to wait for the interpreter's lock."""
    digest, block = hashlib.sha256(), memoryview(bytearray(min(path.stat().st_size, 2**25)))
    with path.open("rb") as file:
        while count := file.readinto(block):
            digest.update(block[:count])
    return digest.digest()


def _is_whisper(folder: Path) -> bool:
    configs = map(_read, _present(folder, ["config.json"]))
    return any(config.get("model_type") == "whisper" for config in configs)


def _descriptions(folder: Path) -> tuple[str, ...]:
    return WHISPER_DESCRIPTIONS if _is_whisper(folder) else DESCRIPTIONS


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise UserError(f"{path} is damaged: it is not a JSON object.") from None


def _present(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _weights(folder: Path) -> list[Path]:
    return next((found for pattern in WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def _is_loadable(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(_weights(folder))


def _lacking(folder: Path) -> Iterator[str]:
    """Files that a program which wanted only the model, or was stopped, leaves out of the cache."""
    architectures = _read(folder / "config.json").get("architectures") or ["ForCTC"]
    wanted = ["vocab.json"] if any(name.endswith("ForCTC") for name in architectures) else []
    if _is_whisper(folder):
        wanted = list(WHISPER_DESCRIPTIONS)
    # transformers fetches a tokenizer's settings with its vocabulary. A vocabulary alone is what
    # a whole download leaves of a checkpoint that has no settings, and that must work offline.
    is_bare = (folder / "vocab.json").is_file() and not (folder / "tokenizer_config.json").exists()
    first = _weights(folder)[0].name
    if shard := re.fullmatch(r"(.+)-\d+-of-(\d+)(\.\w+)", first):
        stem, count, suffix = shard.groups()
        wanted += [f"{stem}-{n:05}-of-{count}{suffix}" for n in range(1, int(count) + 1)]
        wanted.append(f"{stem}{suffix}.index.json")
    yield from (name for name in wanted if not (folder / name).is_file())
    for name in reversed(PREPROCESSING):  # either will do, so stop once one has come
        if not is_bare and not _present(folder, PREPROCESSING):
            yield name


@contextmanager
def _explained(fault: str, way_on: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub's client and its HTTP library share no base class
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{fault} ({cause}). {way_on}") from None


def _limit_timeouts() -> None:
    """A huge timeout is how people ask for none, but over 24 days it overflows the HTTP client."""
    from huggingface_hub import constants

    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), LONGEST_WAIT_S))


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder and _is_loadable(folder) else None


def _fetch(name: str, file: str, commit: str) -> None:
    """The cache remembers a file that the checkpoint never had, so the Hub is asked once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if try_to_load_from_cache(name, file, revision=commit) is None:
        with suppress(RemoteEntryNotFoundError):
            hf_hub_download(name, file, revision=commit)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    # The small files go first, so that weights in the cache mean a finished download.
    for pattern in ("*.json", *WEIGHTS):
        folder = Path(snapshot_download(name, allow_patterns=pattern))
        if _is_loadable(folder):
            return folder
    raise FileNotFoundError("it has no PyTorch weights")
