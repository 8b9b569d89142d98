"""Check that a paper's sentences and tables follow from the results that it was built from."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.paper import stamp
from dysgrade.paper.editions import editions, files_of
from dysgrade.paper.manuscript import write_manuscript
from dysgrade.paper.results import load_results
from dysgrade.paper.typesetting import write_text

CONTEXT = 30  # characters on each side of a difference


def paper_differences(out: Path, run: str) -> list[str]:
    """A line for each file, of any paper with this run, that its results do not give.

    Text is written again and compared. Figures and PDFs are compared with their stamp.
    """
    return [
        f"{(edition / name).as_posix()}: {difference}"
        for edition, names in editions(out).items()
        if run in names and (out / "paper").is_dir()
        for name, difference in _differences(out, out / edition, names).items()
    ]


def _differences(out: Path, folder: Path, names: Sequence[str]) -> dict[str, str]:
    if not (folder / stamp.STAMP).is_file():
        return {stamp.PDF: "it has not been built"}
    found = dict.fromkeys(stamp.altered(folder), "it is not what stage 9 wrote")
    with TemporaryDirectory() as temporary:
        draft = Path(temporary)
        write_text(draft, write_manuscript([load_results(*files_of(out, n)) for n in names]))
        for name in stamp.digests_in(draft):
            if not (folder / name).is_file():
                found[name] = "it is missing"
            elif line := next(_changed_lines(folder / name, draft / name), ""):
                found[name] = line
    return found


def _changed_lines(kept: Path, rebuilt: Path) -> Iterator[str]:
    texts = (path.read_text("utf-8", "replace").splitlines() for path in (kept, rebuilt))
    for number, pair in enumerate(zip_longest(*texts), 1):
        if pair[0] != pair[1]:
            lines = [line or "" for line in pair]
            at = next((n for n, (a, b) in enumerate(zip_longest(*lines)) if a != b), 0)
            was, due = (line[max(0, at - CONTEXT) : at + CONTEXT].strip() for line in lines)
            yield f"line {number} has '{was}' where the results give '{due}'"
