"""Check that a paper's sentences and tables follow from the results that it was built from."""

from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.paper.chapter import write_chapter
from dysgrade.paper.results import load_results
from dysgrade.paper.typesetting import write_paper


def paper_differences(out: Path, run: str) -> list[str]:
    """A line for each text file, of any paper with this run, that its results do not give."""
    found = []
    for folder in (out / "paper", out / "paper" / "private"):
        names = sorted(path.name for path in folder.glob("tables/*/"))
        if run not in names:
            continue
        runs = [load_results(out / "results" / n, out / "frozen" / f"{n}.json") for n in names]
        with TemporaryDirectory() as draft:
            write_paper(Path(draft), list(map(write_chapter, runs)))
            for path in (Path(draft, "source/content.json"), *Path(draft).glob("tables/**/*.*")):
                kept = folder / path.relative_to(draft)
                if not kept.is_file() or kept.read_bytes() != path.read_bytes():
                    found.append(f"{kept.relative_to(out)} does not follow from the results")
    return found
