"""Which encoders stay in memory: those that a caller holds, and the last one asked for."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.memory import release_memory

if TYPE_CHECKING:
    import torch


_loading = threading.Lock()
_in_memory: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()
_last: list[object] = []


def held[T](
    load: Callable[[Path, torch.device, str], T], folder: Path, revision: str, precision: str
) -> T:
    """What `load` gives on the device in force, unless that is still in memory."""
    with _loading, turn_on_device():
        key = (folder, revision, precision, device := best_device())
        if (encoder := _in_memory.get(key)) is None:
            let_go()
            encoder = _in_memory[key] = load(folder, device, precision)
        _last[:] = [encoder]
        return encoder


def let_go() -> None:
    """Free the last encoder, unless a caller holds it."""
    _last.clear()
    release_memory()
