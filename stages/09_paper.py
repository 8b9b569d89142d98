"""Stage 9: summary.json, the paper and its supplement, from frozen/ and results/ alone.

Each table in a run's index is scored per speaker and per utterance, with intervals over speakers.
The audit's verdicts then choose the paper's claims. The public runs make one paper, and the user's
own a second, which git ignores. Drawing and typesetting are imported only when one is outdated.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.archive.files import write_json
from dysgrade.paper.editions import update_papers

if TYPE_CHECKING:
    from dysgrade.paper.results import Results


def main(out: Path, force: bool = False, chosen: Sequence[str] | None = None) -> Path | None:
    """The user's own PDF or else the public one; None if no run has finished."""
    return update_papers(out, score, typeset, force, chosen)


def score(folder: Path, frozen: Path) -> Results:
    from dysgrade.paper.results import load_results

    results = load_results(folder, frozen)
    write_json(folder / "summary.json", results.summary)
    return results


def typeset(folder: Path, runs: Sequence[Results]) -> None:
    from dysgrade.paper.typesetting import write_paper

    write_paper(folder, runs)
