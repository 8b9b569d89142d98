"""Carry a fold to its end: resume it, stop at a cap, and retry after a fault."""

import gc
import time
from dataclasses import dataclass
from math import inf
from typing import Any, Protocol

import numpy as np
import torch

from dysgrade.models.network.trainer import Diverged, Fold, Trainer

MOST_RETRIES = 2  # of one fold in one call
TIMED_STEPS = 3
OUT_OF_MEMORY, DIVERGED = "out of memory", "diverged"


class Journal(Protocol):
    """Keeps a fold's state between calls."""

    def load(self) -> dict[str, Any] | None: ...
    def save(self, state: dict[str, Any]) -> None: ...
    def discard(self) -> None: ...
    def log(self, values: dict[str, float]) -> None: ...
    def retries(self) -> list[dict[str, str]]: ...
    def add_retry(self, cause: str, remedy: str) -> None: ...


class FoldFailed(Exception):
    """No retry is left that could help. The message is the cause."""


@dataclass
class Budget:
    """What is left of the step cap and the time cap."""

    steps: float = inf
    deadline: float = inf  # on the clock of time.monotonic

    def spent(self) -> bool:
        return self.steps <= 0 or time.monotonic() >= self.deadline


def prepare_device(device: torch.device, memory_share: float) -> None:
    if device.type == "cuda":
        # Past the cap PyTorch raises an error, where some drivers would spill into host memory.
        torch.cuda.set_per_process_memory_fraction(memory_share, device.index)


def fit_fold(
    fold: Fold, journal: Journal, budget: Budget, mixed: bool = False
) -> dict[str, np.ndarray] | None:
    """The best round's outputs for the test recordings, or None if the budget ran out first."""
    retries_left = MOST_RETRIES
    while True:
        causes = [retry["cause"] for retry in journal.retries()]
        mixed, accumulation = mixed and DIVERGED not in causes, 2 ** causes.count(OUT_OF_MEMORY)
        try:
            return _train(Trainer(fold, mixed, accumulation), journal, budget)
        except torch.OutOfMemoryError, MemoryError:
            cause, curable = OUT_OF_MEMORY, accumulation < fold.settings.batch_size
            size = -(-fold.settings.batch_size // (2 * accumulation))
            remedy = f"resumed with batches of {size}, accumulated {2 * accumulation} times"
        except Diverged:
            cause, curable, remedy = DIVERGED, mixed, "restarted in float32"
        _release_memory()  # only here, where the traceback no longer holds the tensors
        if not (curable and retries_left):
            raise FoldFailed(cause)
        if cause == DIVERGED:
            journal.discard()
        journal.add_retry(cause, remedy)
        retries_left -= 1


def time_steps(fold: Fold, mixed: bool = False) -> tuple[float, float] | None:
    """Seconds per training step and per predicted recording, on a model that is thrown away.

    None after a fault, which is for `fit_fold` to handle.
    """
    try:
        trainer = Trainer(fold, mixed)
        trainer.step()  # the first pays for warming up
        start = time.perf_counter()
        for _ in range(TIMED_STEPS):
            trainer.step()
        trained = time.perf_counter()
        count = min(len(fold.split.validation), fold.settings.batch_size)
        trainer.predict(np.random.default_rng(0).choice(fold.split.validation, count, False))
    except torch.OutOfMemoryError, MemoryError, Diverged:
        return None
    return (trained - start) / TIMED_STEPS, (time.perf_counter() - trained) / count


def _train(trainer: Trainer, journal: Journal, budget: Budget) -> dict[str, np.ndarray] | None:
    if state := journal.load():
        trainer.restore(state)
    while not trainer.progress.finished(trainer.fold.settings):
        if budget.spent():
            journal.save(trainer.state())
            return None
        trainer.step()
        budget.steps -= 1
        if trainer.round_is_due():
            trainer.end_round()
            journal.log(trainer.progress.rounds[-1])
            journal.save(trainer.state())
    trainer.model.load_learned_state(trainer.progress.best_weights)
    return trainer.predict(trainer.fold.split.test)


def _release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
