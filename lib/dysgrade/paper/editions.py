"""The public paper and the private one: which runs each holds, and when it is built again."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.archive.safekeeping.usage import gate
from dysgrade.evaluation.index import prediction_files
from dysgrade.paper import stamp
from dysgrade.studies.loading import PUBLIC_RUNS

Part = TypeVar("Part")


def update_papers(
    out: Path,
    chapter_of: Callable[[Path, Path], Part],
    typeset: Callable[[Path, Sequence[Part]], None],
    force: bool,
) -> Path | None:
    """The PDF with the most runs, built if it is outdated; None if no run has finished.

    `chapter_of` takes a run's results and its frozen file, and `typeset` fills an empty folder.
    """
    runs = _finished_runs(out)
    public = [name for name in runs if name in PUBLIC_RUNS]
    everything = runs if runs != public else []
    chapter_of, code = cache(chapter_of), (update_papers, chapter_of, typeset)
    pdf = None
    for folder, names in ((out / "paper", public), (out / "paper" / "private", everything)):
        if not names:
            stamp.withdraw(folder)
            continue
        results = [out / "results" / name for name in names]
        frozen = [out / "frozen" / f"{name}.json" for name in names]
        # It covers summary.json, so that one that was edited or lost is written again.
        key = partial(stamp.inputs_key, results, frozen, *code)
        if force or not stamp.is_current(folder, key()):
            with gate(out / "stores"), TemporaryDirectory() as draft:
                chapters = list(map(chapter_of, results, frozen))
                built_from = key()
                typeset(Path(draft), chapters)
                if names is everything:
                    stamp.check_folder(folder, files := stamp.digests_in(Path(draft)))
                    ignore_in_git(folder, [*files, stamp.STAMP])
                stamp.publish(Path(draft), folder, built_from)
        elif names is everything:
            ignore_in_git(folder, stamp.written(folder))
        pdf = folder / stamp.PDF
    return pdf


def _finished_runs(out: Path) -> list[str]:
    described = sorted(path.parent for path in out.glob("results/[!.]*/corpus.json"))
    return [r.name for r in described if prediction_files(r) or prediction_files(r / "network")]
