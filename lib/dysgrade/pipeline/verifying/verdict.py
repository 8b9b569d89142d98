"""The verdict on two computations of one run: identical, reproduced, or differs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Literal

from dysgrade.archive.safekeeping.checksums import UNLISTED, listed_files
from dysgrade.archive.safekeeping.ownership import recognised_results
from dysgrade.errors import some
from dysgrade.evaluation.index import Entry, read_result
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.titles import in_sentence
from dysgrade.models.catalogue import METHODS
from dysgrade.pipeline.attempts import LISTED
from dysgrade.pipeline.finished import HEADLINE_METRICS, all_prediction_files
from dysgrade.pipeline.verifying.movement import Movement, beyond_rounding, movement
from dysgrade.pipeline.verifying.other_files import (
    SCORES,
    given_otherwise,
    moved_files,
    tipped_speakers,
)
from dysgrade.pipeline.verifying.tolerances import MOST_TIPPED_SPEAKERS, QUIET, TOLERANCES

MOST_SHOWN = 5
SHOWN_CHANGE = 0.0005  # figures have three decimals


@dataclass(frozen=True)
class Verdict:
    run: str
    word: Literal["identical", "reproduced", "differs", "consistent"]  # the last, without audio
    notes: Sequence[str] = ()
    faults: Sequence[str] = ()

    def __str__(self) -> str:
        more = [f"and {len(self.faults) - MOST_SHOWN} more"] * (len(self.faults) > MOST_SHOWN)
        lines = [*self.faults[:MOST_SHOWN], *more, *self.notes]
        return "\n  ".join([f"{self.run}: {self.word}", *lines])


def judge(run: str, stored: Path, recomputed: Path) -> Verdict:
    """Compare two folders of results. Files of the user's own are left out."""
    ours, theirs = result_names(stored), result_names(recomputed)
    faults = [f"not recomputed: {some(sorted(ours - theirs))}"] * bool(ours - theirs)
    faults += [f"new: {some(sorted(theirs - ours))}"] * bool(theirs - ours)
    changed = [
        name
        for name in sorted(ours & theirs)
        if (stored / name).read_bytes() != (recomputed / name).read_bytes()
    ]
    if not faults and not changed:
        return Verdict(run, "identical")

    corpus = read_result(stored / "corpus.json")
    tables = {
        entry: name
        for entry, path in all_prediction_files(stored).items()
        if (name := path.relative_to(stored).as_posix()) in theirs
    }
    graders = {e.name: n for e, n in tables.items() if e.role == "grader" and n in changed}
    notes = [_largest_change(list(_changes(graders, stored, recomputed)), corpus["synthetic"])]
    # Other speakers, folds or models leave no rows to compare.
    if faults := [*given_otherwise(changed, stored, recomputed), *faults]:
        return Verdict(run, "differs", notes, faults)

    tipped, people = tipped_speakers(stored, recomputed), corpus["speakers"] + corpus["controls"]
    measured = f"A take was measured otherwise for {len(tipped)} of {people} speakers"
    if len(tipped) > ceil(MOST_TIPPED_SPEAKERS * people):
        return Verdict(run, "differs", notes, [f"{measured} ({SCORES}, {LISTED})."])
    methods: dict[str, list[Movement]] = defaultdict(list)
    for entry, name in sorted(tables.items(), key=lambda item: item[0].name):
        kind = "network" if name.startswith("network/") else _kind_of(entry)
        tolerance = TOLERANCES[kind].widened(len(tipped) / people)
        moved = movement(entry, stored / name, recomputed / name, tolerance)
        methods[_method_of(entry)].append(moved)
    movements = [each for own in methods.values() for each in own]
    has_tipped = bool(tipped) or any(_has_tipped(each, corpus["headline"]) for each in movements)
    faults = [line for own in methods.values() for line in beyond_rounding(own)]
    if faults := [*faults, *moved_files(changed, stored, recomputed, has_tipped)]:
        return Verdict(run, "differs", notes, faults)
    return Verdict(run, "reproduced", [*notes, _tally(movements), *[f"{measured}."] * bool(tipped)])


def result_names(results: Path) -> set[str]:
    """The files that stages 1 to 8 wrote in this folder, but for the records of their making."""
    names = {*listed_files(results), *recognised_results(results)}.difference(UNLISTED)
    return {name for name in names if (results / name).is_file()}


def _method_of(entry: Entry) -> str:
    official = {m.entry.on_official_split().name: name for name, m in METHODS.items()}
    return entry.variant_of or official.get(entry.name, entry.name)


def _kind_of(entry: Entry) -> str:
    return METHODS[name].fitted_as if (name := _method_of(entry)) in METHODS else "linear"


def _has_tipped(moved: Movement, headline: str) -> bool:
    """Whether a model that the audit and model.json build on has taken a step."""
    entry, stepped = moved.entry, bool(moved.tipped_folds or moved.changed_decisions)
    if entry.variant_of or not (entry.name == headline or _kind_of(entry) == "linear"):
        return False
    return stepped or moved.mean > QUIET


def _tally(movements: Sequence[Movement]) -> str:
    decisions, rows, tipped, folds = (
        sum(getattr(each, count) for each in movements)
        for count in ("changed_decisions", "rows", "tipped_folds", "folds")
    )
    return (
        f"{decisions:,} of {rows:,} decisions and {tipped:,} of {folds:,} folds' choices changed, "
        "within what rounding explains."
    )


def _changes(
    graders: dict[str, str], stored: Path, recomputed: Path
) -> Iterator[tuple[float, str]]:
    """The size of the change in each grader's main figures per speaker, and that in words."""
    for model, name in graders.items():
        tables = (read_result(folder / name) for folder in (stored, recomputed))
        a, b = (score_table(table[table.level == "speaker"]) for table in tables)
        for metric in HEADLINE_METRICS:
            if a[metric] is not None and b[metric] is not None:
                figures = f"{a[metric]:.3f} -> {b[metric]:.3f}"
                yield abs(b[metric] - a[metric]), f"{model}, {in_sentence(metric)} {figures}"


def _largest_change(changes: Sequence[tuple[float, str]], synthetic: bool) -> str:
    size, what = max(changes, default=(0.0, ""))
    if size < SHOWN_CHANGE:
        return f"The largest change in a headline figure is under {SHOWN_CHANGE:g}."
    source = ", synthetic speech" * synthetic
    return f"The largest change in a headline figure is {size:.3f} ({what}{source})."
