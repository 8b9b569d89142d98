"""`dysgrade diff`: how two runs' settings and results differ."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dysgrade.archive import guard
from dysgrade.archive.files import read_csv, read_json
from dysgrade.errors import some
from dysgrade.evaluation.intervals import paired_difference
from dysgrade.evaluation.metrics import score_table
from dysgrade.pipeline.finished import HEADLINE_METRICS, all_prediction_files, frozen_run


def compare_runs(out: Path, a: str, b: str) -> Iterator[str]:
    """Lines on how run `b` differs from run `a`, in settings, speakers and results."""
    first, second = (frozen_run(out, name) for name in (a, b))
    for section in ("settings", "model_revisions", guard.EXTRA):
        if section not in first and section not in second:
            continue
        changes = guard.differences(first.get(section, {}), second.get(section, {}))
        yield f"{section}: {'' if changes else 'the same'}".strip()
        yield from (f"  {line}" for line in changes)
    changed = _changed(first["speakers"], second["speakers"])
    yield f"speakers whose recordings, features or labels differ: {changed}"
    if "sites" in first or "sites" in second:
        moved = _changed(first.get("sites", {}), second.get("sites", {}))
        yield f"speakers whose frozen sites differ: {moved}"
    yield from _compare_results(out / "results" / a, out / "results" / b, first["settings"]["seed"])


def _changed(first: dict[str, str], second: dict[str, str]) -> str:
    """The speakers whose digests differ."""
    return some(sorted({speaker for speaker, _ in first.items() ^ second.items()})) or "none"


def _tables(run: Path) -> dict[str, Path]:
    return {entry.name: path for entry, path in all_prediction_files(run).items()}


def _compare_results(a: Path, b: Path, seed: int) -> Iterator[str]:
    first, second = _tables(a), _tables(b)
    for run, own, other in ((a, first, second), (b, second, first)):
        if only := sorted(own.keys() - other.keys()):
            yield f"only in {run.name}: {some(only)}"
    common = sorted(first.keys() & second.keys())
    if not common:
        return
    corpora = [read_json(run / "corpus.json") for run in (a, b)]
    if corpora[0]["classes"] != corpora[1]["classes"]:
        yield "The runs have different classes, so their results are not compared."
        return
    differing = [name for name in common if first[name].read_bytes() != second[name].read_bytes()]
    synthetic = " (synthetic speech)" * any(corpus["synthetic"] for corpus in corpora)
    yield f"results{synthetic}: {len(common) - len(differing)} models predict the same"
    if differing:
        yield f"  {a.name} -> {b.name}, then the paired difference and its 95 % interval"
    for name in differing:
        yield from _compare_model(name, read_csv(first[name]), read_csv(second[name]), seed)


def _compare_model(name: str, a: pd.DataFrame, b: pd.DataFrame, seed: int) -> Iterator[str]:
    for level in sorted(set(a.level) & set(b.level)):
        first, second = a[a.level == level], b[b.level == level]
        before, after = score_table(first), score_table(second)
        yield f"  {name}, per {level}"
        for metric in HEADLINE_METRICS:
            if before[metric] is None or after[metric] is None:
                continue
            paired = paired_difference(second, first, metric, seed)
            change = "no speakers in common"
            if paired["low"] is not None:
                change = "{difference:+.3f} ({low:+.3f} to {high:+.3f})".format(**paired)
            yield f"    {metric:9}{before[metric]:6.3f} -> {after[metric]:6.3f}   {change}"
