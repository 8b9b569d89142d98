"""Put private files into a folder of the user's choice, and harm nothing else that is there."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.archive.files import digest_of, replacing, write_bytes
from dysgrade.errors import UserError, some
from dysgrade.gitignore import ignore_in_git

LEDGER = ".dysgrade-written"  # the digests of the files that may be replaced


@contextmanager
def private_outputs(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """A scratch folder whose files replace those under `names` in `out`, ignored by git."""
    check_outputs(out, names)
    with TemporaryDirectory() as scratch:
        yield (draft := Path(scratch))
        new = {out / path.relative_to(draft): path for path in _files(draft, names)}
        digests, earlier = set(map(digest_of, new.values())), _written(out)
        ignore_in_git(out, [*names, LEDGER])
        # Both sets are listed first, so that a killed run's files are known to the next.
        _record(out, digests | earlier)
        for stale in set(_files(out, names)) - new.keys():
            stale.unlink()
        for target, source in new.items():
            with replacing(target) as temporary:
                shutil.copyfile(source, temporary)
        _record(out, digests)


def check_outputs(out: Path, names: Sequence[str]) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give --out a folder.")
    written = _written(out)
    if foreign := [path for path in _files(out, names) if digest_of(path) not in written]:
        raise UserError(
            f"{out} holds {some(path.relative_to(out) for path in foreign)}, which dysgrade did "
            "not write or which changed since. Move that away, or give another --out."
        )


def _files(folder: Path, names: Sequence[str]) -> list[Path]:
    paths = [path for name in names for path in (folder / name, *(folder / name).rglob("[!.]*"))]
    return sorted(path for path in paths if path.is_file())


def _written(out: Path) -> set[str]:
    ledger = out / LEDGER
    return set(ledger.read_text(errors="replace").split()) if ledger.is_file() else set()


def _record(out: Path, digests: set[str]) -> None:
    write_bytes(out / LEDGER, "".join(f"{digest}\n" for digest in sorted(digests)).encode())
