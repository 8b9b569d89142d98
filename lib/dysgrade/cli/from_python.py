"""`dysgrade run`, as a function."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dysgrade.archive.parallel import Workers
from dysgrade.cli import running
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import DEVICES
from dysgrade.pipeline.finished import RunResults, load_results
from dysgrade.pipeline.run import Request
from dysgrade.studies.loading import load_study


def run_study(
    study: str | Path,
    data: str | Path | None = None,
    *,
    name: str = "",
    settings: Mapping[str, Any] | None = None,
    out: str | Path = ".",
    network: bool = False,
    refreeze: bool = False,
    workers: int = 0,
    scheduler: str = "",
    device: str = "auto",
) -> RunResults:
    """Run a built-in study or a TOML file, from recordings to the paper, and give its results.

    `settings` are those of `--set`, as in `{"folds.k": 3, "models": ["dysgrade"]}`. `network` adds
    stage 7. The other arguments are the command's options. Finished work is not repeated.
    """
    if device not in DEVICES:
        raise UserError(f"The device '{device}' is not one of {', '.join(DEVICES)}.")
    changes = [f"{key}={_as_toml(value)}" for key, value in (settings or {}).items()]
    request = Request(
        load_study(str(study), changes),
        Path(out).expanduser().absolute(),
        Path(data).expanduser() if data else None,
        name,
        refreeze,
        Workers(workers, scheduler),
    )
    stages = sorted({*running.DEFAULT_STAGES, *[7] * network})
    running.run_all([request], stages, request.out, device)
    return load_results(request.run_name, request.out)


def _as_toml(value: Any) -> str:
    if hasattr(value, "tolist"):  # NumPy's
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(k)} = {_as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    if not isinstance(value, str | int | float | Path):
        raise UserError(
            f"A setting takes text, numbers, paths, lists and dicts, not {value!r:.40}."
        )
    return json.dumps(value, ensure_ascii=False, default=str)
