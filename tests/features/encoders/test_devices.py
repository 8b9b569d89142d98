"""The card is simulated: PyTorch's calls to it are replaced, and tensors stay on the CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.errors import UserError
from dysgrade.features.encoders import devices
from dysgrade.features.encoders import states as encoding
from dysgrade.features.encoders.devices import best_device, device_name, using_device


@pytest.fixture
def card(monkeypatch):
    card = SimpleNamespace(fault="", share=1.0, total_memory=24 * 10**9)
    ones = torch.ones

    def ones_on_card(*shape, device=None, **options):
        if device == "cuda" and card.fault:
            raise RuntimeError(card.fault)
        return ones(*shape, **options)

    monkeypatch.setattr(torch, "ones", ones_on_card)
    for name, function in {
        "is_available": lambda: True,
        "get_device_name": lambda: "Simulated card",
        "get_device_properties": lambda: card,
        "get_per_process_memory_fraction": lambda: card.share,
        "set_per_process_memory_fraction": lambda share: setattr(card, "share", share),
    }.items():
        monkeypatch.setattr(torch.cuda, name, function)
    devices._device_type.cache_clear()
    yield card
    devices._device_type.cache_clear()


def test_a_working_card_is_used_unless_the_cpu_is_asked_for(card):
    with using_device("cpu"), using_device(None):
        assert (best_device().type, device_name()) == ("cpu", "cpu")
    assert (best_device().type, device_name()) == ("cuda", "Simulated card")


def test_an_unusable_card_gives_way_with_one_message(card, capsys):
    card.fault = "CUDA error: no kernel image is available\nCompile with more flags"
    assert best_device().type == device_name() == "cpu"
    (message,) = capsys.readouterr().err.splitlines()
    assert "no kernel image" in message and "the CPU is used" in message
    with using_device("cuda"), pytest.raises(UserError, match="no kernel image"):
        best_device()


def test_an_unknown_device_is_refused():
    with pytest.raises(UserError, match="auto, cpu, cuda"), using_device("gpu"):
        pass


def test_one_batch_is_on_the_card_at_a_time_within_6_gb(card):
    meeting, shares = threading.Barrier(2), []

    def measure(batch):
        shares.append(card.share)
        with pytest.raises(threading.BrokenBarrierError):  # the other never comes
            meeting.wait(0.2)
        return [{} for _ in batch]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: encoding._in_batches(measure, [5, 5], 10), range(2)))
    assert (shares, card.share) == ([0.25, 0.25], 1.0)


def test_a_recording_that_does_not_fit_alone_is_a_clear_error(card):
    def measure(batch):
        raise torch.OutOfMemoryError

    with pytest.raises(UserError, match="--device cpu"):
        encoding._in_batches(measure, [5] * 7, 100)
    assert card.share == 1.0


def test_the_batch_is_halved_until_it_fits_and_the_values_stay(tiny_checkpoint, monkeypatch):
    noise = np.random.default_rng(0).normal(size=(8, SAMPLE_RATE // 2)).astype(np.float32)
    arguments = ([Clip(x) for x in noise], tiny_checkpoint, "", "float32", None, False, False)
    expected, sizes, states = encoding.encode(*arguments), [], encoding._states

    def in_little_memory(encoder, waves, pad_to):
        sizes.append(len(waves))
        if len(waves) > 2:
            raise torch.OutOfMemoryError
        return states(encoder, waves, pad_to)

    monkeypatch.setattr(encoding, "_states", in_little_memory)
    for row, whole in zip(encoding.encode(*arguments), expected, strict=True):
        np.testing.assert_allclose(row["all"], whole["all"], atol=1e-4)
    assert sizes == [8, 4, 2, 2, 2, 2]
