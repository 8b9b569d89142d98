"""Tables that set a model beside the versions of it that lack some parts."""

from collections.abc import Iterator, Sequence
from typing import Any

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.summary import LEVELS, score_levels
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.results import Results
from dysgrade.paper.tables.models import MODEL, estimate_columns
from dysgrade.paper.text.document import Column, Table
from dysgrade.paper.text.wording import Number, estimate, tally

SUBSET_CELLS = {
    "Utterance accuracy": ("utterance", "accuracy"),
    "Utterance macro-F1": ("utterance", "macro_f1"),
    "Utterance AUROC": ("utterance", "auroc"),
    "Speaker accuracy": ("speaker", "accuracy"),
}


def ablations_of(results: Results, official: bool = False) -> dict[Entry, list[Entry]]:
    """The ablations of each model that has any. The network has a section of its own."""
    variants = results.with_role("ablation", official=official)
    found = {
        whole: [entry for entry in variants if entry.variant_of == whole.name]
        for whole in results.with_role("grader")
        if whole not in results.network
    }
    return {whole: own for whole, own in found.items() if own}


def ablation_tables(results: Results, official: bool = False) -> Iterator[Table]:
    """A table for each such model: of subsets, if its ablations name the parts that they keep."""
    for whole, ablations in ablations_of(results, official).items():
        name = f"{'official-' * official}{whole.name.replace('_', '-')}-ablation"
        if not official and any(entry.parts for entry in ablations):
            yield _subsets(name, results, whole, ablations)
        else:
            yield _left_out(name, results, whole, ablations)


def _subsets(name: str, results: Results, whole: Entry, ablations: Sequence[Entry]) -> Table:
    unreferenced = {entry.parts: entry.name for entry in ablations if entry.unreferenced}
    subsets = [entry for entry in ablations if not entry.unreferenced]
    selections = [e for e in results.with_role("selection") if e.variant_of == whole.name]
    models = [
        *((entry.title, entry.name, unreferenced.get(entry.parts, "")) for entry in subsets),
        ("All branches", whole.name, unreferenced.get((), "")),
        *((entry.phrase.capitalize() or entry.title, entry.name, "") for entry in selections),
    ]
    groups = ["With the control reference", "Without it"]
    if not unreferenced:
        used = results.record("reference.json").get("used")
        groups = [groups[0] if used else "Without a control reference"]
    return Table(
        name,
        f"{whole.title}: each subset of the branches.",
        [Column("Branches", "text"), *(Column(t, group=g) for g in groups for t in SUBSET_CELLS)],
        [
            [title]
            + [
                Number(results.scores(model, level).get(metric))
                for model in versions[: len(groups)]
                for level, metric in SUBSET_CELLS.values()
            ]
            for title, *versions in models
        ],
    )


def on_repeats_of(results: Results, whole: Entry, ablation: Entry) -> dict[str, Any]:
    """The whole model's scores by level, cut to the fewer repeats that an ablation may have."""
    tested = whole.on_official_split() if ablation.official else whole
    if (table := results.predictions.get(tested.name)) is None:
        return {}
    shared = table["repeat"].isin(results.predictions[ablation.name]["repeat"])
    if shared.all():
        return results.summary["models"][tested.name]
    return score_levels(table[shared], results.corpus)


def _left_out(name: str, results: Results, whole: Entry, ablations: Sequence[Entry]) -> Table:
    official = ablations[0].official
    scores = {whole.title: on_repeats_of(results, whole, ablations[0])}
    scores |= {entry.title: results.summary["models"][entry.name] for entry in ablations}
    metrics = ("macro_f1", "auroc")
    columns = [c for at in LEVELS for c in estimate_columns(metrics, f"Per {results.unit_of(at)}")]
    return Table(
        name,
        f"{whole.title} without each of its parts"
        f"{', on the official split' * official}. All rows use the same folds. An utterance is one"
        " file.",
        [MODEL, Column("Repeats"), *columns],
        [
            [
                title,
                tally(levels["speaker"]["repeats"]),
                *(estimate(levels[level], metric) for level in LEVELS for metric in metrics),
            ]
            for title, levels in scores.items()
            if levels
        ],
    )


def network_table(results: Results) -> Table:
    """Every version of the network that has finished all its folds."""
    status = results.record("network/status.json")
    cells = [("utterance", "accuracy"), ("utterance", "macro_f1"), ("speaker", "accuracy")]
    models = [entry.name for entry in results.network if results.scores(entry.name)]
    return Table(
        "network",
        "The gated-fusion network and its ablations, with the training steps of all folds.",
        [MODEL, Column("Folds"), Column("Steps")]
        + [
            Column(METRIC_TITLES[metric], "estimate", f"Per {results.unit_of(level)}")
            for level, metric in cells
        ],
        [
            [results.title_of(model)]
            + [tally(status.get(model, {}).get(name)) for name in ("folds", "steps")]
            + [estimate(results.scores(model, level), metric) for level, metric in cells]
            for model in models
        ],
    )
