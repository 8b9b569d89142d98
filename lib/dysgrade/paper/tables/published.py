"""The originals' own figures, alone and beside a run on their corpus.

published.csv holds the stored outputs of the two public notebooks (AAF at commit 85f457d,
Hyb-DysNet of December 2025) and, marked unconfirmed, what their READMEs claim beyond those.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.evaluation.summary import LEVELS
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.results import FUSION, HYB, NETWORK, SESSION, Results
from dysgrade.paper.text.document import Cell, Column, Table
from dysgrade.paper.text.wording import Number, estimate

CORPORA = {"aaf": "UA-Speech", "hyb_dysnet": "SAND"}
# The originals' main claims, each with the whole model that it is about.
CLAIMS = {
    SESSION: SESSION,
    f"{FUSION}_recogniser": FUSION,
    FUSION: FUSION,
    NETWORK: NETWORK,
    f"{HYB}_official": HYB,
    f"{HYB}_test": HYB,  # it needs labels that SAND does not release
}
# Three metrics, each as ours, published and difference, fill the page's width.
METRIC_SETS = {
    "": ("accuracy", "macro_f1", "auroc"),
    "-more": ("balanced_accuracy", "ordinal_mae"),
}
SPEAKER_COUNTS = {
    "correct": ("accuracy", "Speakers right, median"),
    "correct_by_mean_probability": ("mean_probability_accuracy", "Right, mean probability"),
}


def published_rows() -> list[Any]:
    """Every figure as the text that was published."""
    path = Path(__file__).with_name("published.csv")
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")


def replicated_rows(results: Results) -> list[Any]:
    """The published rows for which a run has its own, unless it cannot be a replication."""
    if results.synthetic or results.smoke:
        return []
    rows = [row for row in published_rows() if row["system"] == results.corpus["published"]]
    return [row for row in rows if results.scores(row["model"], row["level"])]


def published_claims(models: Collection[str]) -> Table:
    """The main claims for these models."""
    cells = [(level, metric) for level in LEVELS for metric in ("accuracy", "macro_f1")]
    return Table(
        "published",
        "What the original systems report. No figure here was computed by us.",
        [Column("Corpus", "label"), Column("Model", "text")]
        + [
            Column(METRIC_TITLES[metric], group=f"Published, per {level}")
            for level, metric in cells
        ],
        [
            [
                CORPORA[row["system"]],
                _title(row),
                *(_as_written(row[metric]) if at == row["level"] else "" for at, metric in cells),
            ]
            for row in published_rows()
            if CLAIMS.get(row["model"]) in models
        ],
    )


def replication_table(results: Results) -> Table:
    """The originals' main claims, beside our intervals."""
    rows: list[list[Cell]] = []
    for row in (row for row in replicated_rows(results) if row["model"] in CLAIMS):
        ours = results.scores(row["model"], row["level"])
        rows.append([_title(row)])
        own: list[Cell] = [estimate(ours, "accuracy"), _as_written(row["accuracy"])]
        for level in LEVELS:
            rows[-1] += own if level == row["level"] else ["", ""]
    columns = [
        column
        for group in (f"Accuracy per {level}" for level in LEVELS)
        for column in (Column("Ours", "estimate", group), Column("Published", group=group))
    ]
    caption = "Our accuracy beside the published one."
    return Table("replication", caption, [Column("Model", "text"), *columns], rows)


def against_published(results: Results) -> Iterator[Table]:
    """Ours, the published figure and the difference, in every metric that was published."""
    rows = replicated_rows(results)
    for level in LEVELS:
        for suffix, metrics in METRIC_SETS.items():
            yield _comparison(results, rows, level, suffix, metrics)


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
        f"Our figures per {level} beside the published ones. A difference is ours minus theirs.",
        [Column("Model", "text")]
        + [Column(title, group=g) for g in groups for title in ("Ours", "Published", "Diff.")],
        [[_title(row), *_cells(results, row, shown, counts)] for row in rows],
    )


def _cells(results: Results, row: Any, metrics: list[str], counts: list[str]) -> Iterator[Number]:
    ours, speakers = results.scores(row["model"], row["level"]), results.scores(row["model"])
    for metric in metrics:
        yield from _triple(ours.get(metric), row[metric], 3)
    for name in counts:
        share = speakers.get(SPEAKER_COUNTS[name][0])
        yield from _triple(None if share is None else share * speakers["n"], row[name], 0)


def _triple(ours: float | None, published: str, decimals: int) -> list[Number]:
    difference = ours - float(published) if ours is not None and published else None
    change = Number(difference, decimals=decimals, signed=True)
    return [Number(ours, decimals=decimals), _as_written(published), change]


def _as_written(figure: str) -> Number:
    return Number(float(figure) if figure else None, decimals=len(figure.partition(".")[2]))


def _title(row: Any) -> str:
    return f"{row['title']} ({row['remark']})" if row["remark"] else row["title"]
