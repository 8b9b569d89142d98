"""Stage 9: summary.json, every table and figure, and the PDF, from frozen/ and results/ alone.

Each table in a run's index is scored per speaker and per utterance, with intervals over speakers.
The run then gets a chapter. The public runs make one paper, and with any other run there is a
second, which git ignores. Drawing and typesetting are imported only when a paper is outdated.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.archive.files import write_json
from dysgrade.paper.editions import update_papers

if TYPE_CHECKING:
    from dysgrade.paper.chapter import Chapter


def main(out: Path, force: bool = False) -> Path | None:
    """The PDF with the most runs, or None if no run has finished."""
    return update_papers(out, score_and_describe, typeset, force)


def score_and_describe(folder: Path, frozen: Path) -> "Chapter":
    from dysgrade.paper.chapter import write_chapter
    from dysgrade.paper.results import load_results

    results = load_results(folder, frozen)
    write_json(folder / "summary.json", results.summary)
    return write_chapter(results)


def typeset(folder: Path, chapters: Sequence["Chapter"]) -> None:
    from dysgrade.paper.typesetting import write_paper

    write_paper(folder, chapters)
