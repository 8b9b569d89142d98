"""A paper's stamp: the key of what it was built from, and the digests of what was written.

This module is all that an up-to-date paper costs, so it imports nothing that draws or typesets.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dysgrade.archive.files import digest_of, read_json, write_bytes, write_json
from dysgrade.archive.keys import Code, code_key, key_of
from dysgrade.errors import UserError, some
from dysgrade.evaluation.index import predictions_digest

STAMP = "stamp.json"
PDF = "paper.pdf"
SUPPLEMENT = "supplement.pdf"
# Of these the paper shows nothing, or only `shown_provenance`.
NOT_READ = ("provenance.json", "model.json", "checksums.json")


def inputs_key(results: Sequence[Path], frozen: Sequence[Path], *code: Code) -> str:
    """The key of the paper that `code` makes of these result folders and frozen files."""
    digests = {
        f"{folder.name}/{path.relative_to(folder).as_posix()}": digest_of(path)
        for folder in results
        for path in folder.rglob("[!.]*")
        if path.suffix in (".csv", ".json") and path.name not in NOT_READ
    }
    digests |= {path.name: digest_of(path) for path in frozen if path.is_file()}
    recorded = [(shown_provenance(folder), audit_is_outdated(folder)) for folder in results]
    return key_of(digests, code_key(*code), recorded)


def shown_provenance(results: Path) -> dict[str, Any]:
    """The code and the checkpoints that gave a run's results, as far as stage 8 recorded them."""
    try:
        recorded = read_json(results / "provenance.json")
    except FileNotFoundError, ValueError:
        recorded = {}
    shown = {name: recorded.get(name) for name in ("commit", "dirty", "hub_revisions")}
    return shown | {"version": recorded.get("versions", {}).get("dysgrade")}


def audit_is_outdated(results: Path) -> bool:
    """Whether predictions that stage 8 judged have changed since."""
    try:
        recorded = read_json(results / "provenance.json")
        audited = {"": recorded["audited_predictions"], "network": recorded.get("audited_network")}
    except FileNotFoundError, ValueError, KeyError:
        return False
    return any(was and was != predictions_digest(results / own) for own, was in audited.items())


def is_current(folder: Path, key: str) -> bool:
    """Whether the key matches, and no file of the paper was edited or lost."""
    return _read(folder)["key"] == key and not altered(folder)


def altered(folder: Path) -> list[str]:
    """The paper's files that were edited or lost."""
    return [
        name
        for name, digest in _read(folder)["files"].items()
        if not (folder / name).is_file() or digest_of(folder / name) != digest
    ]


def publish(draft: Path, folder: Path, key: str, chosen: Sequence[str] = ()) -> None:
    """Replace the paper in `folder` by the one in `draft`. Other files there are left alone.

    `chosen` are its runs, if the user named them.
    """
    files = digests_in(draft)
    check_folder(folder, files)
    earlier = _read(folder)["files"]
    # List every file before touching any, so that the next run can tidy up after a killed one.
    choice = {"chosen": list(chosen)} if chosen else {}
    write_json(folder / STAMP, {"key": None, "files": {**files, **earlier}, **choice})
    for name in files:
        write_bytes(folder / name, (draft / name).read_bytes())
    _remove(folder, {name: digest for name, digest in earlier.items() if name not in files})
    write_json(folder / STAMP, {"key": key, "files": files, **choice})


def chosen_runs(folder: Path) -> list[str]:
    """The runs that the user named for this paper, if they did."""
    return _read(folder)["chosen"]


def written(folder: Path) -> list[str]:
    """The names of the paper's files, with the stamp's own."""
    return [*_read(folder)["files"], STAMP]


def digests_in(draft: Path) -> dict[str, str]:
    """The digest of each file, by its name in the folder."""
    paths = sorted(path for path in draft.rglob("*") if path.is_file())
    return {path.relative_to(draft).as_posix(): digest_of(path) for path in paths}


def check_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Refuse a folder in which files of these names and digests would replace the user's own."""
    stamp = _read(folder)

    def is_ours(name: str) -> bool:
        if not (folder / name).is_file():
            return not (folder / name).exists()
        if name in (PDF, SUPPLEMENT) and stamp["key"]:  # nobody edits a PDF: it was replaced
            return digest_of(folder / name) in (files[name], stamp["files"].get(name))
        return name in stamp["files"] or digest_of(folder / name) == files[name]

    foreign = [name for name in files if not is_ours(name)]
    if foreign := foreign + [STAMP] * ((folder / STAMP).exists() and not stamp["files"]):
        raise UserError(
            f"{folder} holds {some(foreign)}, which dysgrade has no record of writing. The results "
            "are kept. Move that away, then build the paper with --stage 9."
        )


def withdraw(folder: Path) -> None:
    """Remove a paper whose runs are all gone."""
    if files := _read(folder)["files"]:
        _remove(folder, files)
        (folder / STAMP).unlink()


def _remove(folder: Path, files: Mapping[str, str]) -> None:
    """A file that was changed since is the user's work, and stays."""
    for name, digest in files.items():
        path = folder / name
        inside = path.resolve().is_relative_to(folder.resolve())
        if inside and path.is_file() and digest_of(path) == digest:
            path.unlink()
            for parent in Path(name).parents[:-1]:  # a run's folder has the run's name
                with suppress(OSError):
                    (folder / parent).rmdir()


def _read(folder: Path) -> dict[str, Any]:
    """A missing or damaged stamp, such as one with a merge conflict, vouches for nothing."""
    try:
        stamp = read_json(folder / STAMP)
        files, chosen = dict(stamp["files"]), list(stamp.get("chosen", ()))
        return {"key": stamp["key"], "files": files, "chosen": chosen}
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
        return {"key": None, "files": {}, "chosen": []}
