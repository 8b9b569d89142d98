"""The verdict on a run that replaces results, such as the committed ones."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.archive.safekeeping.checksums import CHECKSUMS, changed_files
from dysgrade.errors import UserError
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.verifying.verdict import Verdict, judge, result_names


@contextmanager
def judging(request: Request, verdicts: list[Verdict]) -> Iterator[None]:
    """If the block fits a finished run's models again, add how their results compare."""
    results = request.out / "results" / request.run_name
    before = _fits(request)
    with TemporaryDirectory(prefix="dysgrade-replaced-") as folder:
        is_whole = _copy_if_whole(results, Path(folder))
        yield
        if is_whole and _fits(request) != before:
            verdicts.append(judge(request.run_name, Path(folder), results))


def _copy_if_whole(results: Path, copy: Path) -> bool:
    """What an interrupted run or an edit has left is nothing to compare with."""
    with suppress(UserError):
        if (results / "audit.json").is_file() and not changed_files(results):
            for name in result_names(results) | {CHECKSUMS}:
                if (results / name).is_file():
                    (copy / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(results / name, copy / name)
            return True
    return False


def _fits(request: Request) -> dict[Path, int]:
    return {store: store.stat().st_mtime_ns for store in request.stores.glob("0[68]_*.h5")}
