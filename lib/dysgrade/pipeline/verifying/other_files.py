"""Compare the result files that hold no predictions, each as closely as its kind allows."""

from collections.abc import Iterator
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
    "audit.json": ("paired", "by_sex", "findings", "per_class"),
    "model.json": ("performance", "findings"),
}


def file_faults(name: str, stored: Path, recomputed: Path, has_tipped: bool) -> Iterator[str]:
    """How this file of two folders of results differs by more than rounding explains."""
    if _is_among(name, ELSEWHERE) and not _is_among(name, EXACT):
        return
    a, b = read_result(stored / name), read_result(recomputed / name)
    for section in DERIVED_SECTIONS.get(name, ()):
        a[section] = b[section] = None
    if _is_among(name, EXACT):
        lines = differences(a, b, tolerance=0)
    elif _is_among(name, MEASURED):
        lines = moved_parts(a, b)
    elif name == "model.json" and a["grader"]["candidate"] != b["grader"]["candidate"]:
        lines = []  # the fit on all speakers makes a choice of its own
    else:
        lines = [] if has_tipped else moved_parts(a, b)
    if lines:
        yield f"{name}: {lines[0]}" + f", and {len(lines) - 1} more" * (len(lines) > 1)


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


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
