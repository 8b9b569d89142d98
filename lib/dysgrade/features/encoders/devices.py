"""Where the encoders run, and how they share a card. PyTorch is imported only once it is needed."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from dysgrade.errors import UserError

if TYPE_CHECKING:
    import torch

DEVICES = ("auto", "cpu", "cuda")
CARD_BYTES = 6 * 10**9  # the most that inference may hold, weights included

_asked = "auto"  # for the whole process, since its threads share one copy of a model
_probing, _card = threading.Lock(), threading.Lock()


@contextmanager
def using_device(name: str | None) -> Iterator[None]:
    """Within the block, `best_device` follows `name`, one of `DEVICES`. None changes nothing."""
    global _asked
    if name not in (None, *DEVICES):
        raise UserError(f"The device must be one of {', '.join(DEVICES)}, and not '{name}'.")
    before, _asked = _asked, name or _asked
    try:
        yield
    finally:
        _asked = before


def asked_device() -> str:
    """The name in force, which a job takes along to a worker in another process."""
    return _asked


def best_device() -> torch.device:
    """The device that was asked for; for "auto", a card that works, or else the CPU."""
    import torch

    with _probing:
        return torch.device(_device_type(_asked))


def device_name() -> str:
    """The card's model, or "cpu"."""
    import torch

    return torch.cuda.get_device_name() if best_device().type == "cuda" else "cpu"


@contextmanager
def turn_on_device() -> Iterator[None]:
    """On a card, the block runs alone and within `CARD_BYTES`. On the CPU, any number may run."""
    import torch

    if best_device().type != "cuda":
        yield
        return
    with _card:
        share = torch.cuda.get_per_process_memory_fraction()
        allowed = CARD_BYTES / torch.cuda.get_device_properties().total_memory
        torch.cuda.set_per_process_memory_fraction(min(share, allowed))
        try:
            yield
        except torch.OutOfMemoryError:
            raise UserError(
                f"The {device_name()} has too little free memory for the encoder and one "
                f"recording, of the {CARD_BYTES // 10**9} GB that may be used. Free the card, or "
                "give --device cpu."
            ) from None
        finally:
            torch.cuda.set_per_process_memory_fraction(share)


@cache
def _device_type(asked: str) -> str:
    import torch

    if asked == "cpu":
        return "cpu"
    present = torch.cuda.is_available()
    fault = _card_fault() if present else "PyTorch finds no CUDA card"
    if fault and asked == "cuda":
        raise UserError(f"{fault}. Give --device cpu, or leave the option out.")
    if fault and present:
        print(f"  {fault}, so the CPU is used.", file=sys.stderr, flush=True)
    return "cpu" if fault else "cuda"


def _card_fault() -> str:
    """A card that PyTorch has no code for counts as available, and fails at its first kernel."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            square = torch.ones(2, 2, device="cuda")
            (square @ square).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot use this machine's card ({cause})"
    return ""
