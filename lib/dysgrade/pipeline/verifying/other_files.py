"""Compare the result files that hold no predictions, each as closely as its kind allows."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from dysgrade.archive.comparison import differences, moved_parts
from dysgrade.evaluation.index import read_result
from dysgrade.evaluation.predictions import row_columns
from dysgrade.pipeline.attempts import LISTED
from dysgrade.pipeline.verifying.tolerances import TIPPED_SCORE

# What was given, which no arithmetic touches.
EXACT = ("corpus.json", "speakers.csv", "recordings.csv", "exclusions.csv", "folds.csv", "*index/*")
# Measured before any fit. All other files may follow a take or a choice that has tipped.
MEASURED = ("speech.csv", "recogniser.json", "reference.json", "front_end.json", "skipped/*")
SCORES = "recogniser.csv"
# These are judged by `tipped_speakers`, or by the predictions that they hold or lead to.
ELSEWHERE = (LISTED, SCORES, "*predictions/*", "*choices/*", "network/*")
DERIVED_SECTIONS = {
    "audit.json": ("paired", "by_sex", "change", "findings", "per_class"),
    "model.json": ("performance", "findings"),
}


def given_otherwise(names: Iterable[str], stored: Path, recomputed: Path) -> Iterator[str]:
    """A line for each of these files that should be the same in both folders, and is not."""
    for name in (name for name in names if _is_among(name, EXACT)):
        a, b = read_result(stored / name), read_result(recomputed / name)
        yield from _first_of(name, differences(a, b, tolerance=0))


def moved_files(
    names: Iterable[str], stored: Path, recomputed: Path, has_tipped: bool
) -> Iterator[str]:
    """A line for each measured or fitted file that moved further than rounding explains."""
    for name in names:
        if _is_among(name, EXACT + ELSEWHERE) or (has_tipped and not _is_among(name, MEASURED)):
            continue
        a, b = read_result(stored / name), read_result(recomputed / name)
        # The fit on all speakers makes a choice of its own.
        if name == "model.json" and a["grader"]["candidate"] != b["grader"]["candidate"]:
            continue
        for section in DERIVED_SECTIONS.get(name, ()):
            a[section] = b[section] = None
        yield from _first_of(name, moved_parts(a, b))


def tipped_speakers(stored: Path, recomputed: Path) -> set[str]:
    """Those with a take that was cut, left out or transcribed otherwise."""
    found: set[str] = set()
    if (stored / LISTED).is_file() and (recomputed / LISTED).is_file():
        a, b = (read_result(folder / LISTED) for folder in (stored, recomputed))
        first, second = (
            set(zip(t.speaker, t.recording, t.outcome, t.cut, strict=True)) for t in (a, b)
        )
        found |= {speaker for speaker, *_ in first ^ second}
    if (stored / SCORES).is_file() and (recomputed / SCORES).is_file():
        a, b = (read_result(folder / SCORES) for folder in (stored, recomputed))
        a, b = a.set_index(row_columns(a)).align(b.set_index(row_columns(b)))
        moved = ((a - b).abs() > TIPPED_SCORE * a.abs().mean()) | (a.isna() != b.isna())
        found |= set(moved.index.get_level_values("speaker")[moved.any(axis=1)])
    return found


def _first_of(name: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"{name}: {lines[0]}" + f", and {len(lines) - 1} more" * (len(lines) > 1)


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
