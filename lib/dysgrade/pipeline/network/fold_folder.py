"""The files of one fold of the network, which its trainer reaches only through this class."""

import pickle
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from dysgrade.archive.files import read_json, replacing, write_json
from dysgrade.errors import UserError


class FoldFolder:
    """A checkpoint, TensorBoard logs, and two JSON files that can be read without PyTorch."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer: Any = None
        self._checkpoint, self._logs = path / "checkpoint.pt", path / "tensorboard"
        self._progress, self._retries = path / "progress.json", path / "retries.json"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_log()

    def load(self) -> dict[str, Any] | None:
        import torch

        if not self._checkpoint.exists():
            return None
        try:
            return torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError, RuntimeError, EOFError, OSError:
            raise UserError(
                f"{self._checkpoint} is damaged, or holds more than tensors and plain values. "
                "Delete its folder to train that fold again."
            ) from None

    def save(self, state: dict[str, Any]) -> None:
        import torch

        with replacing(self._checkpoint) as temporary, temporary.open("wb") as file:
            torch.save(state, file)
        progress = {name: state["progress"][name] for name in ("step", "rounds", "best_round")}
        write_json(self._progress, progress)

    def discard(self) -> None:
        """Forget the training so far, but not the retries."""
        self._close_log()
        self._checkpoint.unlink(missing_ok=True)
        self._progress.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._logs)

    def log(self, values: dict[str, float]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        step = int(values["step"])
        # A round that was logged but not saved is trained again; TensorBoard drops the old one.
        self._writer = self._writer or SummaryWriter(str(self._logs), purge_step=step)
        for name in values.keys() - {"round", "step"}:
            self._writer.add_scalar(name, values[name], step)
        self._writer.flush()

    def progress(self) -> dict[str, Any]:
        """The steps taken, each round's losses, and the best round."""
        untrained = {"step": 0, "rounds": [], "best_round": 0}
        return read_json(self._progress) if self._progress.exists() else untrained

    def retries(self) -> list[dict[str, str]]:
        return read_json(self._retries) if self._retries.exists() else []

    def add_retry(self, cause: str, remedy: str) -> None:
        write_json(self._retries, [*self.retries(), {"cause": cause, "remedy": remedy}])

    def _close_log(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None
