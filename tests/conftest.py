import csv
import os
from pathlib import Path

import pytest

from tiny_encoder import save_tiny_checkpoint, save_tiny_whisper


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings."""
    folder = os.environ.get("DYSGRADE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("DYSGRADE_TEST_DATA does not name a folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    """A small random recogniser with the base model's architecture."""
    return save_tiny_checkpoint(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_whisper(tmp_path_factory):
    """A small random Whisper that knows English, German and Italian."""
    return save_tiny_whisper(tmp_path_factory.mktemp("whisper"))


@pytest.fixture(scope="session")
def real_words(real_data):
    """(path, text) of a few real words, each from another speaker."""
    folder = real_data / "speech-commands"
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    return [(folder / row["path"], row["text"]) for row in rows[::71]]


@pytest.fixture(scope="session")
def base_checkpoint():
    """The real base recogniser, where `make models` has fetched it."""
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache("facebook/wav2vec2-base-960h", "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("the base checkpoint is not downloaded: run `make models`")
    return Path(weights).parent
