"""Whether all that a run reports follows exactly from its predictions. It needs no audio."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.archive.comparison import LAST_DIGIT, differences
from dysgrade.archive.safekeeping.checksums import changed_files, listed_files
from dysgrade.errors import UserError, some
from dysgrade.evaluation.audit import paired_test
from dysgrade.evaluation.findings import findings
from dysgrade.evaluation.index import read_result
from dysgrade.evaluation.predictions import Cohort, row_columns
from dysgrade.models.audit import on_same_recordings
from dysgrade.models.dysgrade import stress
from dysgrade.paper.checking import paper_differences
from dysgrade.paper.results import load_results
from dysgrade.pipeline.finished import all_prediction_files

UNROUNDED_LABELS = 2e-5  # the audit narrows a table with scores of more than a file's six digits


def inconsistencies(out: Path, run: str) -> list[str]:
    """A line for each fault of the first kind that has any, since the later ones follow from it."""
    if not all((out / "results" / run / name).is_file() for name in ("audit.json", "summary.json")):
        return ["it has no audit.json or no summary.json, which stages 8 and 9 write"]
    for check in (_edits, _summary, _paired_tests, _findings, paper_differences):
        try:
            if lines := list(check(out, run)):
                return lines
        except UserError as error:  # a file that cannot be read
            return [str(error)]
    return []


def _edits(out: Path, run: str) -> Iterator[str]:
    results = out / "results" / run
    if changed := changed_files(results):
        yield f"edited, lost or written again since stage 8: {some(changed)}"
    tables = {
        path.relative_to(results).as_posix() for path in all_prediction_files(results).values()
    }
    if (listed := listed_files(results)) and (added := sorted(tables - listed.keys())):
        yield f"added since stage 8: {some(added)}"


def _summary(out: Path, run: str) -> Iterator[str]:
    results = out / "results" / run
    summary = load_results(results, out / "frozen" / f"{run}.json").summary
    for line in differences(read_result(results / "summary.json"), summary):
        yield f"summary.json does not follow from the predictions: {line}"


def _paired_tests(out: Path, run: str) -> Iterator[str]:
    results = out / "results" / run
    pairs = read_result(results / "audit.json")["paired"]
    seed = read_result(results / "corpus.json")["seed"]
    files = {entry.name: path for entry, path in all_prediction_files(results).items()}
    tables = {name: read_result(files[name]) for name in {p[side] for p in pairs for side in "ab"}}
    for pair in pairs:
        ours, theirs = tables[pair["a"]], tables[pair["b"]]
        narrowed = on_same_recordings(ours, theirs, _cohort_in(ours))
        a, b = (
            t[t.level == pair["level"]] for t in (ours if narrowed is None else narrowed, theirs)
        )
        tolerance = LAST_DIGIT if narrowed is None else UNROUNDED_LABELS
        for line in differences(pair, pair | paired_test(a, b, pair["metric"], seed), tolerance):
            yield f"audit.json, {pair['a']} against {pair['b']}, does not follow: {line}"


def _findings(out: Path, run: str) -> Iterator[str]:
    """The audit's sentences against its figures. Most of those need the features to check."""
    results = out / "results" / run
    audit = read_result(results / "audit.json")
    sentences = findings(audit, all_prediction_files(results))
    if moved := [stress.Moved(**each) for each in audit.get("stress", ())]:
        sentences.append(stress.finding(moved))
    stated, due = ({_words(s): s for s in own} for own in (audit["findings"], sentences))
    yield from (f"audit.json's figures do not say: {s}" for w, s in stated.items() if w not in due)
    yield from (f"audit.json lacks the finding: {s}" for w, s in due.items() if w not in stated)


def _cohort_in(table: pd.DataFrame) -> Cohort:
    """The speakers of a prediction table with their labels, and no recordings."""
    rows, none = table[table.level == "speaker"].drop_duplicates(row_columns(table)), np.zeros(0)
    people, visits = rows.speaker.to_numpy(), rows.visit.to_numpy() if "visit" in rows else None
    labels = rows.truth.to_numpy(), rows.true_score.to_numpy()
    return Cohort((), people, *labels, none, none, none, people, visits)


def _words(sentence: str) -> tuple[str, ...]:
    """In no order, since the file's keys are sorted and a sentence lists tests as they were run."""
    return tuple(sorted(word.rstrip(".;") for word in sentence.split()))
