"""Stage 9: summary.json, every table and figure, and the PDF, from frozen/ and results/ alone."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from dysgrade.archive.files import write_json
from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.archive.safekeeping.usage import gate
from dysgrade.paper import stamp
from dysgrade.studies.loading import PUBLIC_RUNS

if TYPE_CHECKING:
    from dysgrade.paper.chapter import Chapter


def main(out: Path, force: bool = False) -> Path | None:
    """Returns the PDF with the most runs, or None if no run has finished."""
    runs = finished_runs(out)
    public = [name for name in runs if name in PUBLIC_RUNS]
    everything = runs if runs != public else []
    chapter_of = cache(partial(summarise_run, out))
    pdf = None
    for folder, names in ((out / "paper", public), (out / "paper" / "private", everything)):
        if not names:
            stamp.withdraw(folder)
            continue
        if force or not stamp.is_current(folder, key(out, names)):
            with gate(out / "stores"):
                rebuild(out, folder, names, chapter_of)
        elif names is everything:
            ignore_in_git(folder, stamp.written(folder))
        pdf = folder / "paper.pdf"
    return pdf


def finished_runs(out: Path) -> list[str]:
    described = sorted(path.parent for path in out.glob("results/[!.]*/corpus.json"))
    patterns = ("predictions/[!.]*.csv", "network/predictions/[!.]*.csv")
    return [run.name for run in described if any(any(run.glob(p)) for p in patterns)]


def key(out: Path, names: list[str]) -> str:
    """It covers summary.json, so that one that was edited or lost is written again."""
    results = [out / "results" / name for name in names]
    return stamp.inputs_key(results, [out / "frozen" / f"{name}.json" for name in names], main)


def summarise_run(out: Path, name: str) -> "Chapter":
    from dysgrade.paper.chapter import write_chapter
    from dysgrade.paper.results import load_results

    results = load_results(out / "results" / name, out / "frozen" / f"{name}.json")
    write_json(results.folder / "summary.json", results.summary)
    return write_chapter(results)


def rebuild(
    out: Path, folder: Path, names: list[str], chapter_of: Callable[[str], "Chapter"]
) -> None:
    from dysgrade.paper.typesetting import write_paper

    chapters = [chapter_of(name) for name in names]
    built_from = key(out, names)
    with TemporaryDirectory() as draft:
        write_paper(Path(draft), chapters)
        if set(names) - set(PUBLIC_RUNS):
            stamp.check_folder(folder, files := stamp.digests_in(Path(draft)))
            ignore_in_git(folder, [*files, stamp.STAMP])
        stamp.publish(Path(draft), folder, built_from)
