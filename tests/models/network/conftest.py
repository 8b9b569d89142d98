import pytest

from toy_fold import load_backbone


@pytest.fixture(scope="session")
def backbone(tiny_checkpoint):
    return load_backbone(tiny_checkpoint)
