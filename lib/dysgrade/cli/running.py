"""Run a study's stages in order."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from dysgrade.archive.keys import STAGES
from dysgrade.features.encoders.devices import using_device
from dysgrade.features.encoders.holding import let_go
from dysgrade.pipeline.exporting import remember_study
from dysgrade.pipeline.inputs import manifest_step
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.pipeline.verifying.replacing import judging
from dysgrade.pipeline.verifying.verdict import Verdict

DEFAULT_STAGES = (1, 2, 3, 4, 5, 6, 8, 9)  # the network runs only when asked for
HEARING_STAGES = {1, 2, 3, 4, 7}  # the others need no recording
LAST_WITH_ENCODERS = 4  # the network loads a copy of its own


@cache
def stage(number: int) -> ModuleType:
    """The script of this number, loaded."""
    (path,) = STAGES.glob(f"{number:02}_*.py")
    spec = spec_from_file_location(f"dysgrade.stages.{path.stem}", path)
    assert spec and spec.loader
    spec.loader.exec_module(script := module_from_spec(spec))
    return script


def run_all(requests: Sequence[Request], stages: Sequence[int], out: Path, device: str) -> None:
    """These stages of each study, the paper, then the verdict on any results that were replaced."""
    verdicts: list[Verdict] = []
    for request in requests:
        with using_device(device), judging(request, verdicts) if 6 in stages else nullcontext():
            run_study(request, [number for number in stages if number != 9])
    if 9 in stages:
        build_paper(out, force=len(stages) == 1)
    if verdicts:
        print("Against the results that were replaced:", *verdicts, sep="\n")


def run_study(request: Request, numbers: Sequence[int]) -> None:
    """Stages 1 to 8. The paper belongs to no one run: see `build_paper`."""
    with open_run(request, reads_corpus=not HEARING_STAGES.isdisjoint(numbers)) as run:
        remember_study(run)
        if 1 not in numbers:
            manifest_step(run).require()
        for number in numbers:
            started = time.monotonic()
            title = stage(number).__name__.partition("_")[2]
            print(f"[{run.name}] stage {number}: {title}", flush=True)
            if number > LAST_WITH_ENCODERS:
                let_go()
            stage(number).main(run)
            if (seconds := time.monotonic() - started) >= 1:
                print(f"  done in {seconds:.0f} s", flush=True)


def build_paper(out: Path, force: bool) -> None:
    print("stage 9: paper", flush=True)
    paper = stage(9).main(out, force)
    print(f"  {paper}" if paper else "  No run has finished stage 6 yet, so there is no paper.")
