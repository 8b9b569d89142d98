"""Tables that set a model beside the versions of it that lack some parts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.summary import LEVELS, score_levels
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import Column, Table, count, estimate, number
from dysgrade.paper.results import MAJORITY, Results
from dysgrade.paper.tables.models import MODEL, estimate_columns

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
        f"{results.in_prose(whole.name)} with each subset of its branches.",
        [Column("Branches", "text"), *(Column(t, group=g) for g in groups for t in SUBSET_CELLS)],
        [
            [title]
            + [
                number(results.scores(model, level).get(metric))
                for model in versions[: len(groups)]
                for level, metric in SUBSET_CELLS.values()
            ]
            for title, *versions in models
        ],
    )


def _left_out(name: str, results: Results, whole: Entry, ablations: Sequence[Entry]) -> Table:
    """The ablations may have fewer repeats than the whole model, which is then cut to theirs."""
    official = ablations[0].official
    scores = {entry.title: results.summary["models"][entry.name] for entry in ablations}
    tested = whole.on_official_split() if official else whole
    if (table := results.predictions.get(tested.name)) is not None:
        shared = table["repeat"].isin(results.predictions[ablations[0].name]["repeat"])
        scores = {whole.title: score_levels(table[shared], results.corpus), **scores}
    metrics = ("macro_f1", "auroc")
    columns = [c for level in LEVELS for c in estimate_columns(metrics, f"Per {level}")]
    return Table(
        name,
        f"{results.in_prose(whole.name)} without each of its parts"
        f"{', on the official split' * official}. All rows use the same folds. An utterance is one"
        " file.",
        [MODEL, Column("Repeats"), *columns],
        [
            [title, count(levels["speaker"]["repeats"])]
            + [estimate(levels[level], metric) for level in LEVELS for metric in metrics]
            for title, levels in scores.items()
        ],
    )


def network_table(results: Results, status: Mapping[str, Any]) -> Table:
    """Every variant of the network that was started, against the majority baseline."""
    models = [entry.name for entry in results.network]
    cells = [("utterance", "accuracy"), ("utterance", "macro_f1"), ("speaker", "accuracy")]
    rows = []
    for model in [MAJORITY, *models] if models else []:
        state = status.get(model)
        folds = f"{state['folds_done']} of {state['folds']}" if state else ""
        rows.append(
            [results.title_of(model), folds, count(state["steps"]) if state else ""]
            + [estimate(results.scores(model, level), metric) for level, metric in cells]
        )
    return Table(
        "network",
        "The network and its ablations, against the majority baseline.",
        [MODEL, Column("Folds done"), Column("Steps")]
        + [Column(METRIC_TITLES[metric], "estimate", f"Per {level}") for level, metric in cells],
        rows,
    )
