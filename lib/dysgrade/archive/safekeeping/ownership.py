"""Tell a run's own results from a user's files, which are never moved, replaced or deleted."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dysgrade.archive import released
from dysgrade.archive.files import read_json
from dysgrade.archive.stores import read_header
from dysgrade.errors import UserError, some

REPLACED = "replaced-results-"
THEIR_STORES = ".stores"  # inside replaced results
# The steps' stores list their results. These names and the index serve where the stores were
# deleted, and for stages 7 and 9, which have no step.
RESULT_NAMES = re.compile(
    r"""(audit|corpus|front_end|model|provenance|recogniser|reference|summary|network/status)\.json
    |checksums\.json
    |(exclusions|folds|prompt_curve|recogniser|recordings|reference|speakers|speech)\.csv
    |(attempts|ranges|submission|network/curves|network/gates)\.csv
    """,
    re.VERBOSE,
)
STAGE_6_NAMES = ("predictions/", "choices/", "skipped/", "submission", "prompt_curve")


def holds_a_run(results: Path) -> bool:
    """Whether stage 1 has described a corpus in this folder."""
    return _has(_json_in(results / "corpus.json"), "label_meaning", "headline")


def check_results(results: Path, stores: Path, is_frozen: bool) -> None:
    """Refuse a folder of the user's own. A frozen run's folder may hold other files beside its."""
    if results.is_file():
        raise UserError(f"{results} is a file. Give this run another --name.")
    if holds_a_run(results) or (is_frozen and steps_in(stores)):
        return
    if found := recognised_results(results) if is_frozen else _files(results):
        raise UserError(
            f"{results} holds {some(found)}, which dysgrade did not write. Give this run another "
            "--name, or move that folder away. Nothing was changed."
        )


def steps_in(stores: Path) -> dict[Path, list[str]]:
    """Each step's store, and the results that it lists."""
    found = sorted(stores.glob("[0-9][0-9]_*.h5"))
    return {path: list((read_header(path) or {}).get("files", ())) for path in found}


def fits_in(stores: Path) -> list[Path]:
    """What a run's steps keep beside their stores, such as a method's final fit."""
    kept = (name for path in steps_in(stores) for name in (read_header(path) or {}).get("kept", ()))
    old = stores / released.FITS
    paths = [old, *(stores / name for name in kept if old not in (stores / name).parents)]
    return [path for path in paths if path.exists()]


def own_results(results: Path, stores: Path) -> list[Path]:
    """The files that a run wrote. corpus.json, by which the folder is known, comes last."""
    listed = {name for names in steps_in(stores).values() for name in names}
    # The audit needs every model's step, so after it a look-alike that none lists is the user's.
    all_listed = STAGE_6_NAMES if any(stores.glob("08_*.h5")) else ()
    recognised = {name for name in recognised_results(results) if not name.startswith(all_listed)}
    names = [name for name in _files(results) if name in listed or name in recognised]
    return [results / name for name in sorted(names, key=lambda name: name == "corpus.json")]


def set_aside(results: Path, stores: Path) -> Path | None:
    """Move a run's results, with its steps and fits, to a new folder in `stores`, and give it."""
    own = own_results(results, stores)
    made = [*fits_in(stores), *steps_in(stores)]
    if not own and not made:
        return None
    numbers = [int(path.name.removeprefix(REPLACED)) for path in replaced_in(stores)]
    folder = stores / f"{REPLACED}{max(numbers, default=0) + 1}"
    (folder / THEIR_STORES).mkdir(parents=True)
    moves = [(path, folder / path.relative_to(results)) for path in own]
    moves += [(path, folder / THEIR_STORES / path.relative_to(stores)) for path in made]
    for source, target in moves:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)  # stores/ may be on another disk
        remove_empty_parents(source, up_to=stores if source in made else results)
    return folder


def replaced_in(stores: Path) -> list[Path]:
    """The folders that `set_aside` has made."""
    return [p for p in sorted(stores.glob(f"{REPLACED}*")) if p.name[len(REPLACED) :].isdecimal()]


def remove_empty_parents(path: Path, up_to: Path) -> None:
    for folder in path.parents:
        if up_to not in folder.parents or folder.is_symlink() or any(folder.iterdir()):
            return
        folder.rmdir()


def recognised_results(results: Path) -> list[str]:
    """The files that a run wrote, going by the folder alone."""
    paths = {path for own in ("", "audit", "network") for path in _models_files(results / own)}
    return [n for n in _files(results) if RESULT_NAMES.fullmatch(n) or results / n in paths]


def _models_files(folder: Path) -> Iterator[Path]:
    entries = released.released_entries(path.stem for path in folder.glob("predictions/*.csv"))
    for path in folder.glob("index/*.json"):
        listed = _json_in(path)
        if isinstance(listed, list) and all(_has(each, "name", "role") for each in listed):
            entries += listed
            yield path
    for name in (entry["name"] for entry in entries):
        yield from (
            folder / f"{at}{name}.csv" for at in ("predictions/", "choices/", "submission_")
        )
    yield from (path for path in folder.glob("skipped/*.json") if _has(_json_in(path), "reason"))


def _json_in(path: Path) -> object:
    try:
        return read_json(path)
    except OSError, ValueError:
        return None


def _has(record: object, *keys: str) -> bool:
    return isinstance(record, dict) and set(keys) <= record.keys()


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)
