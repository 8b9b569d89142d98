"""What each run uses in stores/, and the locks that keep `dysgrade clean` away from work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from dysgrade.archive.files import read_json, write_json
from dysgrade.archive.memo import Memo
from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.errors import UserError

USES = "uses.json"
CORPUS_PATH = "corpus-path.txt"
STUDY = "study.json"
FILES_MEMO = "files.json"
RUN_LOCK = "lock"
GATE = ".dysgrade-lock"


@dataclass(frozen=True)
class Uses:
    paths: list[str]  # of files and folders, from stores/
    memos: dict[str, list[str]]  # each memo's path from stores/, and the entries in use


def record_uses(stores: Path, run: str, paths: Iterable[Path], memos: Iterable[Memo]) -> None:
    """Replace the run's record. Paths outside `stores` are left out."""
    inside = {path.relative_to(stores).as_posix() for path in paths if stores in path.parents}
    entries = {memo.path.relative_to(stores).as_posix(): sorted(memo.used) for memo in memos}
    write_json(stores / "runs" / run / USES, asdict(Uses(sorted(inside), entries)))


def read_uses(run_stores: Path) -> Uses | None:
    """What a run uses, or None if it has left no readable record."""
    try:
        return Uses(**read_json(run_stores / USES))
    except FileNotFoundError, ValueError, TypeError:
        return None


def gate(stores: Path) -> FileLock:
    """The lock that is held to start a run, to build a paper, and for all of a cleaning."""
    ignore_in_git(stores, ("corpora", "runs", "shards", FILES_MEMO, GATE))
    return FileLock(stores / GATE)


@contextmanager
def running(stores: Path, run: str) -> Iterator[None]:
    """Hold a run's lock. The system frees it when its holder dies."""
    lock = FileLock(stores / "runs" / run / RUN_LOCK)
    with gate(stores):
        (stores / "runs" / run).mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UserError(f"'{run}' is already running. Wait, or use another --name.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def no_run_going(stores: Path) -> Iterator[list[Path]]:
    """Each run's own folder of stores. No run starts until the block ends."""
    with gate(stores):
        folders = [lock.parent for lock in sorted(stores.glob(f"runs/*/{RUN_LOCK}"))]
        for folder in folders:
            try:
                with FileLock(folder / RUN_LOCK, timeout=0):
                    pass
            except Timeout:
                raise UserError(
                    f"'{folder.name}' is running, so nothing was deleted. Clean when it has ended."
                ) from None
        yield folders
