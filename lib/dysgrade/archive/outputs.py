"""Put private files into a folder of the user's choice, and harm nothing else that is there."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.archive.files import digest_of, replacing, write_bytes
from dysgrade.errors import UserError, some

LEDGER = ".dysgrade-written"  # the digests of the files that may be replaced


@contextmanager
def private_outputs(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """A scratch folder whose files replace those under `names` in `out`, ignored by git."""
    check_outputs(out, names)
    with TemporaryDirectory() as scratch:
        yield (draft := Path(scratch))
        new = {out / path.relative_to(draft): path for path in _files(draft, names)}
        digests, earlier = set(map(digest_of, new.values())), _written(out)
        _ignore(out, [*names, LEDGER])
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


def _ignore(out: Path, names: Sequence[str]) -> None:
    """By name, so that the folder's other files stay in sight. Existing rules are kept."""
    rules = out / ".gitignore"
    known = rules.read_bytes().splitlines() if rules.exists() else None
    lines = [f"/{name}".encode() for name in [*names, *[".gitignore"] * (known is None)]]
    if missing := [line for line in lines if line not in (known or ())]:
        out.mkdir(parents=True, exist_ok=True)
        with rules.open("ab") as file:
            file.write(
                b"\n".join([*[b""] * bool(known), b"# dysgrade: patient data", *missing, b""])
            )
