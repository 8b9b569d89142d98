"""The originals' own figures, alone and beside a run on their corpus.

published.csv holds the stored outputs of the two public notebooks (AAF at commit 85f457d,
Hyb-DysNet of December 2025) and, marked unconfirmed, what their READMEs claim beyond those.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.evaluation.summary import LEVELS
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import (
    UNDEFINED,
    Block,
    Column,
    Paragraph,
    Table,
    counted,
    listed,
    number,
)
from dysgrade.paper.results import Results

CORPORA = {"aaf": "UA-Speech", "hyb_dysnet": "SAND"}
CAVEATS = {
    "aaf": (
        "The network's published rows are its author's transcriptions, with no stored output, of"
        " a model that was given an attention mask that its checkpoint was not trained with."
    ),
    "hyb_dysnet": (
        "Hyb-DysNet's published validation figures came from a different model than the one that"
        " its authors describe and this archive implements, and no stored output confirms its"
        " test figure."
    ),
}
# The originals' main claims; "hyb_dysnet_test" needs labels that SAND does not release.
CLAIMS = (
    "session_nested", "fusion_recogniser", "fusion", "gated_fusion", "hyb_dysnet_official",
    "hyb_dysnet_test",
)  # fmt: skip
# Three metrics, each as ours, published and difference, fill the page's width.
METRIC_SETS = {
    "": ("accuracy", "macro_f1", "auroc"),
    "-more": ("balanced_accuracy", "ordinal_mae"),
}
SPEAKER_COUNTS = {
    "correct": ("accuracy", "Speakers right, median"),
    "correct_by_mean_probability": ("mean_probability_accuracy", "Right, mean probability"),
}


def published_claims() -> Table:
    cells = [(level, metric) for level in LEVELS for metric in ("accuracy", "macro_f1")]
    return Table(
        "published",
        "What the originals report. No figure here was computed by this archive. "
        + " ".join(CAVEATS.values()),
        [Column("Corpus", "text"), Column("Model", "text")]
        + [
            Column(METRIC_TITLES[metric], group=f"Published, per {level}")
            for level, metric in cells
        ],
        [
            [CORPORA[row["system"]], _title(row)]
            + [row[metric] or UNDEFINED if level == row["level"] else "" for level, metric in cells]
            for row in _published()
            if row["model"] in CLAIMS
        ],
    )


def against_published(results: Results) -> Iterator[Block]:
    """Ours, the published figure and the difference, only where the run can be a replication."""
    system = results.corpus["published"]
    if not system:
        return
    if results.synthetic or results.corpus["smoke"]:
        reason = "uses synthetic speech" if results.synthetic else "tests only some of its folds"
        yield Paragraph(
            f"This run {reason}. It replicates no figure on {CORPORA[system]}, and none is set"
            " beside it."
        )
        return
    rows = [row for row in _published() if row["system"] == system]
    yield Paragraph(
        f"The published figures are those on {CORPORA[system]}, and a difference is ours minus the"
        f" published figure. {CAVEATS[system]}"
    )
    yield Paragraph(_other_size(results, rows), alert=True)
    for level in LEVELS:
        for suffix, metrics in METRIC_SETS.items():
            yield _comparison(results, rows, level, suffix, metrics)


def _other_size(results: Results, rows: list[Any]) -> str:
    """A warning if this run tests more or fewer rows than the original did."""
    sizes = dict.fromkeys(
        f"{counted(ours, row['level'])} where the original has {int(row['n']):,}"
        for row in rows
        if (ours := results.scores(row["model"], row["level"]).get("n")) and ours != int(row["n"])
    )
    if not sizes:
        return ""
    return f"This is not a replication: the run tests {listed(list(sizes))}."


def _comparison(
    results: Results, rows: list[Any], level: str, suffix: str, metrics: tuple[str, ...]
) -> Table:
    rows = [row for row in rows if row["level"] == level and any(row[name] for name in metrics)]
    shown = [name for name in metrics if any(row[name] for row in rows)]
    # A model of utterances also has published counts of speakers, under their own heading.
    counts = list(SPEAKER_COUNTS) if level == "utterance" and suffix else []
    groups = [METRIC_TITLES[name] for name in shown] + [SPEAKER_COUNTS[name][1] for name in counts]
    return Table(
        f"published-{level}{suffix}",
        f"Our figures per {level} beside the published ones.",
        [Column("Model", "text")]
        + [Column(title, group=g) for g in groups for title in ("Ours", "Published", "Diff.")],
        [[_title(row), *_cells(results, row, shown, counts)] for row in rows],
    )


def _cells(results: Results, row: Any, metrics: list[str], counts: list[str]) -> Iterator[str]:
    ours, speakers = results.scores(row["model"], row["level"]), results.scores(row["model"])
    for metric in metrics:
        yield from _triple(ours.get(metric), row[metric], 3)
    for name in counts:
        share = speakers.get(SPEAKER_COUNTS[name][0])
        yield from _triple(None if share is None else share * speakers["n"], row[name], 0)


def _triple(ours: float | None, published: str, decimals: int) -> list[str]:
    """Published figures stay as they were written."""
    difference = ours - float(published) if ours is not None and published else None
    return [number(ours, decimals), published or UNDEFINED, number(difference, decimals, True)]


def _title(row: Any) -> str:
    return f"{row['title']} ({row['remark']})" if row["remark"] else row["title"]


def _published() -> list[Any]:
    path = Path(__file__).with_name("published.csv")
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
