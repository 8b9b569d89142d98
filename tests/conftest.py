import os
from pathlib import Path

import pytest
from tiny_encoder import save_tiny_checkpoint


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
