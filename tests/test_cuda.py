"""A real card against the CPU, with random weights. Without a card, these are skipped."""

import numpy as np
import pytest
import torch

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.encoders import devices
from dysgrade.features.encoders.devices import using_device
from dysgrade.features.encoders.holding import let_go
from dysgrade.features.encoders.states import encode
from dysgrade.features.prompted.teacher_forcing import forced_pass
from dysgrade.models.network.fitting import Budget, fit_fold
from dysgrade.pipeline.network.fold_folder import FoldFolder
from tiny_encoder import LAYER_NORM, save_tiny_checkpoint
from toy_fold import load_backbone, toy_fold

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA card")

WIDE = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096}
SIZES = {"base": {}, "large": {**WIDE, "num_hidden_layers": 24, **LAYER_NORM}}


@pytest.fixture(scope="module", params=SIZES)
def full_size(request, tmp_path_factory):
    return save_tiny_checkpoint(tmp_path_factory.mktemp(request.param), size=SIZES[request.param])


def noises(*seconds):
    rng = np.random.default_rng(0)
    waves = [rng.normal(size=int(s * SAMPLE_RATE)).astype(np.float32) for s in seconds]
    spans = [{"speech": {"tight_start": 0, "tight_end": len(wave)}} for wave in waves]
    return [Clip(x, "one more word", known=span) for x, span in zip(waves, spans, strict=True)]


def on(device, function, *arguments):
    let_go()
    torch.cuda.empty_cache()
    with using_device(device):
        return function(*arguments)


def assert_agree(rows, expected, columns, atol=1e-3):
    for row, other in zip(rows, expected, strict=True):
        for column in columns:
            np.testing.assert_allclose(row[column], other[column], atol=atol, err_msg=column)


def test_the_encoder_gives_the_cpus_values(full_size):
    arguments = (encode, noises(0.3, 1, 4, 35), full_size, "", "float32", None, True, False)
    assert_agree(on("cuda", *arguments), on("cpu", *arguments), ["all", "log_posteriors"])


def test_whisper_gives_the_cpus_values(tiny_whisper):
    arguments = (forced_pass, noises(0.3, 1, 4, 35), tiny_whisper, "", "float32", "en")
    assert_agree(on("cuda", *arguments), on("cpu", *arguments), ["upper", "token_logs"])


def test_a_card_with_little_memory_gives_the_same_values(full_size, monkeypatch):
    arguments = (encode, noises(*[2] * 130), full_size, "", "float32", None, True, False)
    torch.cuda.reset_peak_memory_stats()
    expected = on("cuda", *arguments)
    peak = torch.cuda.max_memory_reserved()
    assert peak <= devices.CARD_BYTES

    weights, faults = torch.cuda.memory_allocated(), torch.cuda.memory_stats()["num_ooms"]
    monkeypatch.setattr(devices, "CARD_BYTES", weights + (peak - weights) // 3)
    assert_agree(on("cuda", *arguments), expected, ["all", "log_posteriors"])
    assert torch.cuda.memory_stats()["num_ooms"] > faults


@pytest.mark.parametrize(("first", "then"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_fold_goes_on_with_either_device_and_learns(tiny_checkpoint, tmp_path, first, then):
    for device, budget in ((first, Budget(steps=5)), (then, Budget())):
        fold = toy_fold(load_backbone(tiny_checkpoint, device), epochs=15, head_rate=3e-3)
        with FoldFolder(tmp_path) as journal:
            outputs = fit_fold(fold, journal, budget, mixed=device == "cuda")
    rounds = journal.progress()["rounds"]
    assert rounds[-1]["ordinal_loss"] < 0.7 * rounds[0]["ordinal_loss"] and not journal.retries()
    np.testing.assert_allclose(outputs["probabilities"].sum(1), 1)
