"""Run a study's stages in order."""

import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from dysgrade.pipeline.opening import Request, open_run

STAGES = {
    1: "manifest", 2: "speech", 3: "acoustics", 4: "encoder", 5: "reference",
    6: "models", 7: "network", 8: "audit", 9: "paper",
}  # fmt: skip
DEFAULT_STAGES = (1, 2, 3, 4, 5, 6, 8, 9)  # the network runs only when asked for


def stage(number: int) -> ModuleType:
    return import_module(f"dysgrade.stages.{number:02}_{STAGES[number]}")


def run_study(request: Request, numbers: Sequence[int]) -> None:
    """Stages 1 to 8. The paper belongs to no one run: see `build_paper`."""
    with open_run(request) as run:
        if 1 not in numbers:
            stage(1).plan(run).require()
        for number in numbers:
            started = time.monotonic()
            print(f"[{run.name}] stage {number}: {STAGES[number]}", flush=True)
            stage(number).main(run)
            if (seconds := time.monotonic() - started) >= 1:
                print(f"  done in {seconds:.0f} s", flush=True)


def build_paper(out: Path, force: bool) -> None:
    print("stage 9: paper", flush=True)
    paper = stage(9).main(out, force)
    print(f"  {paper}" if paper else "  No run has finished stage 6 yet, so there is no paper.")
