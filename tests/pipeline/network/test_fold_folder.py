from fractions import Fraction

import pytest
import torch

from dysgrade.errors import UserError
from dysgrade.pipeline.network.fold_folder import FoldFolder

PROGRESS = {"step": 3, "rounds": [], "best_round": 0}


def test_a_checkpoint_that_needs_other_classes_is_refused(tmp_path):
    FoldFolder(tmp_path).save({"progress": PROGRESS, "weights": Fraction(1, 2)})
    with pytest.raises(UserError, match="more than tensors"):
        FoldFolder(tmp_path).load()


@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_a_truncated_checkpoint_is_refused(tmp_path, share):
    FoldFolder(tmp_path).save({"progress": PROGRESS, "weights": torch.ones(5000)})
    content = (tmp_path / "checkpoint.pt").read_bytes()
    (tmp_path / "checkpoint.pt").write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match="damaged"):
        FoldFolder(tmp_path).load()


def test_discarding_keeps_only_the_retries(tmp_path):
    with FoldFolder(tmp_path) as folder:
        folder.log({"round": 1, "step": 3, "train_loss": 1.0})
        folder.save({"progress": PROGRESS})
        folder.add_retry("diverged", "restarted")
        folder.discard()
    assert [path.name for path in tmp_path.iterdir()] == ["retries.json"]
    assert folder.load() is None and folder.progress()["step"] == 0
