"""Put private files into a folder of the user's choice, and harm nothing else that is there."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from dysgrade.archive.files import digest_of, move_together, write_bytes
from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.errors import UserError, some

LEDGER = ".dysgrade-written"  # the digests and names of the files that may be replaced
LOCK = ".dysgrade-lock"
SCRATCH = ".dysgrade-unfinished"


@contextmanager
def private_outputs(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """A scratch folder whose files replace those under `names` in `out`, all or none.

    git ignores them, and a second command for the same folder waits for the first.
    """
    check_outputs(out, names)
    ignore_in_git(out, [*names, LEDGER, LOCK, SCRATCH])
    scratch = out / SCRATCH  # on the same disk, so that replacing needs no more room
    with FileLock(out / LOCK):
        shutil.rmtree(scratch, ignore_errors=True)  # a killed command's
        (draft := scratch / "new").mkdir(parents=True)
        try:
            yield draft
            new = _files(draft, names)
            entries = [f"{digest_of(draft / name)} {name}" for name in new]
            entries += [  # another command's files in this folder stay its own
                entry
                for entry in _ledger(out)
                if entry
                and entry.partition(" ")[2].partition("/")[0] not in names
                and (out / entry.partition(" ")[2]).exists()
            ]
            write_bytes(draft / LEDGER, "".join(f"{entry}\n" for entry in entries).encode())
            _refuse_foreign(out, names)
            # All the old files leave before a new one comes, and each is in the ledger while it
            # is there. So even a killed command mixes no two patients.
            leaving = [(out / n, scratch / "old" / n) for n in _files(out, [*names, LEDGER])]
            move_together([*leaving, *((draft / n, out / n) for n in (LEDGER, *new))])
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def check_outputs(out: Path, names: Sequence[str], option: str = "--out") -> None:
    """Refuse a folder in which `private_outputs` would replace a file of the user's."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give {option} a folder.")
    if not _files(out, names):  # asked first, since a command makes its lock before any file
        return
    with FileLock(out / LOCK) if (out / LOCK).exists() else nullcontext():
        _refuse_foreign(out, names, option)


def foreign_files(out: Path, names: Sequence[str]) -> list[str]:
    """The files under `names` that dysgrade did not write, or that changed since."""
    written = set(_ledger(out))

    def is_ours(name: str) -> bool:
        digest = digest_of(out / name) if not (out / name).is_symlink() else "a link"
        return bool({f"{digest} {name}", digest} & written)  # dysgrade 0.1 listed no names

    return [name for name in _files(out, names) if not is_ours(name)]


def _ledger(out: Path) -> list[str]:
    return (
        (out / LEDGER).read_text("utf-8", "replace").split("\n") if (out / LEDGER).is_file() else []
    )


def _refuse_foreign(out: Path, names: Sequence[str], option: str = "--out") -> None:
    if foreign := foreign_files(out, names):
        raise UserError(
            f"{out} holds {some(foreign)}, which dysgrade did not write or which changed since. "
            f"Move that away, or give another {option}."
        )


def _files(folder: Path, names: Sequence[str]) -> list[str]:
    paths = [p for name in names for p in (folder / name, *sorted((folder / name).rglob("[!.]*")))]
    return [p.relative_to(folder).as_posix() for p in paths if p.is_file() or p.is_symlink()]
