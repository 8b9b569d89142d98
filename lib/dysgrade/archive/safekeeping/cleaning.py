"""Find and delete what no current run uses, going by the runs' own records."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dysgrade.archive.memo import Memo
from dysgrade.archive.safekeeping import ownership, usage
from dysgrade.archive.safekeeping.gitignore import PARTIAL_FILES

KEYED = re.compile(r"(.+-)?[0-9a-f]{12,}(\.h5)?")  # anything else in stores/ is the user's


@dataclass(frozen=True)
class Cleaning:
    unused: Mapping[str, Sequence[Path]]  # files and folders, by their kind
    sizes: Mapping[str, int]  # in bytes, by kind
    entries: Mapping[Path, Sequence[str]]  # unused ones, by their memo
    foreign: Sequence[Path]  # the user's files among replaced results, which stay
    unrecorded: Sequence[str]  # runs that have not said what they use, so shared stores stay


def clean(out: Path, delete: bool) -> Cleaning:
    """What no current run uses. A run is current while it has a frozen file or results."""
    stores = out / "stores"
    if not stores.is_dir():
        return Cleaning({}, {}, {}, [], [])
    with usage.no_run_going(stores) as folders:
        found = _survey(out, folders)
        if delete:
            for path in (path for paths in found.unused.values() for path in paths):
                _delete(path)
                ownership.remove_empty_parents(path, up_to=stores)
            for path, names in found.entries.items():
                Memo(path).forget(names)
    return found


def _survey(out: Path, folders: Sequence[Path]) -> Cleaning:
    stores = out / "stores"
    current = [folder for folder in folders if _is_current(out, folder.name)]
    records = {f: usage.read_uses(f) for f in current if (f / usage.CORPUS_PATH).is_file()}
    unrecorded = [folder for folder, uses in records.items() if uses is None]
    known = [uses for uses in records.values() if uses]
    used = {stores / path for uses in known for path in uses.paths}
    used |= {parent for path in used for parent in path.parents}

    def unused_among(*patterns: str) -> list[Path]:
        found = sorted(path for pattern in patterns for path in stores.glob(pattern))
        return [path for path in found if KEYED.fullmatch(path.name) and path not in used]

    replaced = [path for folder in folders for path in ownership.replaced_in(folder)]
    unused = {
        "replaced results": [path for folder in replaced for path in _ours_in(folder)],
        "steps": [path for f in folders for path in _unused_steps(out, f, f in current)],
        "network checkpoints": unused_among(
            *(f"runs/{folder.name}/network/*" for folder in folders if folder not in unrecorded)
        ),
    }
    if not unrecorded:
        unused["shards"] = unused_among("shards/*/*.h5")
        unused["corpora"] = unused_among("corpora/generated-*", "corpora/unpacked-*/*")
    going = {path for paths in unused.values() for path in paths}
    unused["partial files"] = [p for p in _partial_files(out) if going.isdisjoint(p.parents)]
    going.update(unused["partial files"])
    left = (path for folder in replaced for path in sorted(folder.rglob("*")) if path.is_file())
    return Cleaning(
        unused={kind: paths for kind, paths in unused.items() if paths},
        sizes={kind: sum(map(_size, paths)) for kind, paths in unused.items()},
        entries={} if unrecorded else _unused_entries(stores, known),
        foreign=[path for path in left if going.isdisjoint((path, *path.parents))],
        unrecorded=[folder.name for folder in unrecorded],
    )


def _is_current(out: Path, run: str) -> bool:
    is_frozen = (out / "frozen" / f"{run}.json").is_file()
    return is_frozen or ownership.holds_a_run(out / "results" / run)


def _ours_in(replaced: Path) -> list[Path]:
    """dysgrade 0.1 moved whole folders here, even ones that were the user's own."""
    stores = replaced / ownership.THEIR_STORES
    if stores.is_dir():
        return [*ownership.own_results(replaced, stores), stores]
    return ownership.own_results(replaced, stores) if ownership.holds_a_run(replaced) else []


def _unused_steps(out: Path, folder: Path, is_current: bool) -> Iterator[Path]:
    """Those whose results are all gone, and all that is left of a deleted run."""
    results = out / "results" / folder.name
    for store, names in ownership.steps_in(folder).items():
        if not is_current or (names and not any((results / name).exists() for name in names)):
            yield store
    if not is_current:
        yield from ownership.fits_in(folder)
        left = (folder / name for name in (usage.USES, usage.CORPUS_PATH, usage.STUDY))
        yield from (path for path in left if path.exists())


def _partial_files(out: Path) -> Iterator[Path]:
    for folder in ("frozen", "paper", "stores"):
        yield from sorted((out / folder).rglob(PARTIAL_FILES))
    for results in sorted(out.glob("results/*/")):
        if _is_current(out, results.name):
            yield from sorted(results.rglob(PARTIAL_FILES))
    yield from sorted(out.glob("stores/corpora/tmp*.partial"))


def _unused_entries(stores: Path, records: Sequence[usage.Uses]) -> dict[Path, Sequence[str]]:
    unused: dict[Path, Sequence[str]] = {}
    for memo in sorted({usage.FILES_MEMO, *(name for uses in records for name in uses.memos)}):
        used = {name for uses in records for name in uses.memos.get(memo, ())}
        if names := sorted(Memo(stores / memo).names() - used):
            unused[stores / memo] = names
    return unused


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
