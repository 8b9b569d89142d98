"""Unpack the wanted files of .tgz archives, once, and never outside the target folder."""

import gzip
import hashlib
import json
import shutil
import tarfile
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock

from dysgrade.corpora.folders import walk
from dysgrade.corpora.records import GENERATED_MARKER
from dysgrade.errors import UserError
from dysgrade.progress import meter

LARGEST_ARCHIVE_GB = 64
LARGEST_CONTENT_GB = 256  # of one archive, wanted or not
LARGEST_FILE_MB = 256
LARGEST_UNPACKED_GB = 16  # from one archive
MOST_MEMBERS = 1_000_000
STAMP = ".unpacked.json"

Wanted = Callable[[PurePosixPath], bool]


def unpack(archives: Sequence[Path], wanted: Wanted, selection: str, store: Path) -> Path:
    """The folder in `store` that holds the wanted files. `selection` names what is wanted."""
    for archive in archives:
        _at_most(archive, "is", archive.stat().st_size / 1e9, LARGEST_ARCHIVE_GB, "GB")
    places = json.dumps([str(archive.resolve()) for archive in archives])
    target = store.absolute() / f"{selection}-{hashlib.sha256(places.encode()).hexdigest()[:12]}"
    markers = [m for m in {a.with_name(GENERATED_MARKER) for a in archives} if m.is_file()]
    sources = [_identity(path) for path in (*archives, *markers)]
    try:
        if _is_current(target, sources):
            return target
        store.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not _is_current(target, sources):  # another run may have just finished it
                _fill(target, archives, markers, wanted)
                (target / STAMP).write_text(_stamp(target, sources))
    except OSError as error:
        raise UserError(f"Cannot unpack {archives[0].name} into {store}: {error}") from None
    return target


def _identity(path: Path) -> list[Any]:
    status = path.stat()
    return [path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _stamp(target: Path, sources: list[Any]) -> str:
    return json.dumps({"sources": sources, "files": sum(len(names) for _, names in walk(target))})


def _is_current(target: Path, sources: list[Any]) -> bool:
    """The stamp is written last, so a killed run leaves none that matches."""
    return (target / STAMP).is_file() and (target / STAMP).read_text() == _stamp(target, sources)


def _fill(target: Path, archives: Sequence[Path], markers: list[Path], wanted: Wanted) -> None:
    (target / STAMP).unlink(missing_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    try:
        for archive in archives:
            with closing(_members(archive, wanted)) as members:
                for name, content in members:
                    path = target / (name.name if name.name == GENERATED_MARKER else name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
        for marker in markers:
            shutil.copyfile(marker, target / GENERATED_MARKER)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise


def _members(archive: Path, wanted: Wanted) -> Generator[tuple[PurePosixPath, bytes]]:
    try:
        with (
            archive.open("rb") as file,
            meter(f"unpacking {archive.name}", archive.stat().st_size // 10**6, "MB") as reach,
            gzip.GzipFile(fileobj=file) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar,
        ):
            yield from _checked(archive, tar, wanted, lambda: reach(file.tell() // 10**6))
            while stream.read(2**20):  # gzip's checksum comes last
                _at_most(archive, "expands to", stream.tell() / 1e9, LARGEST_CONTENT_GB, "GB")
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{archive} is truncated or damaged ({error}). Fetch it again.") from None


def _checked(
    archive: Path, tar: tarfile.TarFile, wanted: Wanted, show_progress: Callable[[], object]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    unpacked = 0
    for count, member in enumerate(tar, 1):
        show_progress()
        _at_most(archive, "holds", count, MOST_MEMBERS, "files")
        _at_most(
            archive, "expands to", (member.offset + member.size) / 1e9, LARGEST_CONTENT_GB, "GB"
        )
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts:
            raise UserError(
                f"{archive} holds '{name}', which leads out of its folder. Not unpacked."
            )
        if member.isfile() and (name.name == GENERATED_MARKER or wanted(name)):
            unpacked += member.size
            _at_most(archive, "holds a file of", member.size / 1e6, LARGEST_FILE_MB, "MB")
            _at_most(archive, "would unpack", unpacked / 1e9, LARGEST_UNPACKED_GB, "GB")
            content = tar.extractfile(member)
            assert content is not None
            yield name, content.read()


def _at_most(archive: Path, verb: str, amount: float, limit: float, unit: str) -> None:
    if amount > limit:
        raise UserError(
            f"{archive} {verb} over {limit:,} {unit}, which is the limit. "
            "If it is the right archive, unpack it yourself and give the folder."
        )
