"""Tell a run's own results from a user's files, which are never moved, replaced or deleted."""

import re
import shutil
from pathlib import Path

from dysgrade.archive.files import read_json
from dysgrade.archive.stores import read_header
from dysgrade.errors import UserError, some

REPLACED = "replaced-results-"
THEIR_STORES = ".stores"  # inside replaced results
FITS = "hyb_dysnet"  # the one model whose final fit is a folder of its own
# The steps' stores list their results. These names serve where the stores were deleted, and for
# stages 7 and 9, which have no step.
RESULT_NAMES = re.compile(
    r"""(audit|corpus|front_end|model|provenance|recogniser|reference|summary|network/status)\.json
    |(exclusions|folds|prompt_curve|recogniser|recordings|reference|speakers|speech)\.csv
    |(submission|submission_hyb_dysnet|network/curves|network/gates)\.csv
    |audit/predictions/(age_sex|codec|noise|nonspeech|rate|warping)\.csv
    |(audit/|network/)?index/\w+\.json
    |network/predictions/(gated_fusion|ab\d_\w+)\.csv
    |(predictions|choices|skipped)/
     (majority|session|fusion|two_ridge|hyb_dysnet|corpus_features|dysgrade)(_[\w+-]+)?\.(csv|json)
    """,
    re.VERBOSE,
)
STAGE_6_NAMES = ("predictions/", "choices/", "skipped/", "submission", "prompt_curve")


def holds_a_run(results: Path) -> bool:
    """Whether stage 1 has described a corpus in this folder."""
    try:
        described = read_json(results / "corpus.json")
    except (OSError, ValueError):
        return False
    return isinstance(described, dict) and {"label_meaning", "headline"} <= described.keys()


def check_results(results: Path, stores: Path, is_frozen: bool) -> None:
    """Refuse a folder of the user's own. A frozen run's folder may hold other files beside its."""
    if results.is_file():
        raise UserError(f"{results} is a file. Give this run another --name.")
    if holds_a_run(results) or (is_frozen and steps_in(stores)):
        return
    if found := [name for name in _files(results) if not is_frozen or RESULT_NAMES.fullmatch(name)]:
        raise UserError(
            f"{results} holds {some(found)}, which dysgrade did not write. Give this run another "
            "--name, or move that folder away. Nothing was changed."
        )


def steps_in(stores: Path) -> dict[Path, list[str]]:
    """Each step's store, and the results that it lists."""
    found = sorted(stores.glob("[0-9][0-9]_*.h5"))
    return {path: list((read_header(path) or {}).get("files", ())) for path in found}


def own_results(results: Path, stores: Path) -> list[Path]:
    """The files that a run wrote. corpus.json, by which the folder is known, comes last."""
    listed = {name for names in steps_in(stores).values() for name in names}
    # The audit needs every model's step, so after it a look-alike that none lists is the user's.
    all_listed = STAGE_6_NAMES if any(stores.glob("08_*.h5")) else ()
    names = [
        name
        for name in _files(results)
        if name in listed or (RESULT_NAMES.fullmatch(name) and not name.startswith(all_listed))
    ]
    return [results / name for name in sorted(names, key=lambda name: name == "corpus.json")]


def set_aside(results: Path, stores: Path) -> Path | None:
    """Move a run's results, with its steps and fits, to a new folder in `stores`, and give it."""
    own = own_results(results, stores)
    made = [path for path in (*steps_in(stores), stores / FITS) if path.exists()]
    if not own and not made:
        return None
    numbers = [int(path.name.removeprefix(REPLACED)) for path in replaced_in(stores)]
    folder = stores / f"{REPLACED}{max(numbers, default=0) + 1}"
    (folder / THEIR_STORES).mkdir(parents=True)
    moves = [(path, folder / path.relative_to(results)) for path in own]
    for source, target in [*moves, *((path, folder / THEIR_STORES / path.name) for path in made)]:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)  # stores/ may be on another disk
        remove_empty_parents(source, up_to=results)
    return folder


def replaced_in(stores: Path) -> list[Path]:
    return [p for p in sorted(stores.glob(f"{REPLACED}*")) if p.name[len(REPLACED) :].isdecimal()]


def remove_empty_parents(path: Path, up_to: Path) -> None:
    for folder in path.parents:
        if up_to not in folder.parents or folder.is_symlink() or any(folder.iterdir()):
            return
        folder.rmdir()


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)
