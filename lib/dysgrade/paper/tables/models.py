"""Tables of a run's models. One with no rows is left out of the paper."""

from collections.abc import Sequence

import pandas as pd

from dysgrade.evaluation.confounds import SITE
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.titles import METRIC_TITLES, in_sentence
from dysgrade.paper.claims import CHANCE, comparison
from dysgrade.paper.results import MAJORITY, OURS, Results
from dysgrade.paper.text.document import Cell, Column, Table
from dysgrade.paper.text.wording import Number, estimate, listed, tally

KEY_METRICS = ("accuracy", "macro_f1", "auroc", "pearson")
OTHER_METRICS = (
    "balanced_accuracy", "macro_precision", "weighted_f1", "macro_specificity", "ordinal_mae",
    "within_one", "mean_probability_accuracy", "score_mae", "interval_coverage",
)  # fmt: skip
MODEL = Column("Model", "label")
MOST_MODELS_PER_CLASS = 3


def overview(studies: Sequence[Results]) -> Table:
    rows: list[list[Cell]] = [
        [
            results.title,
            "synthetic" if results.synthetic else "recorded",
            results.title_of(model),
            tally(scores["n"]),
            *(estimate(scores, metric) for metric in KEY_METRICS[1:]),
        ]
        for results in studies
        for model in dict.fromkeys([results.lead, OURS])
        if (scores := results.scores(model))
    ]
    columns = [Column("Study", "label"), Column("Speech", "label"), MODEL, Column("n")]
    caption = "Each study's leading models, on held-out speakers."
    return Table("overview", caption, columns + estimate_columns(KEY_METRICS[1:]), rows)


def main_table(results: Results) -> Table:
    """Each baseline and whole model, with what ours gains over it."""
    entries = [*results.with_role("baseline", "confound"), *results.with_role("grader")]
    entries = [entry for entry in entries if results.scores(entry.name)]
    metric, known = results.metric, results.known
    rows: list[list[Cell]] = []
    for entry in entries:
        scores = results.scores(entry.name)
        within = {} if entry.name in (MAJORITY, SITE.name) else scores.get("within_sites", {})
        # A lead over a predictor that falls below chance would overstate the gain.
        learns = entry.role == "grader" or (scores[metric] or 0) >= CHANCE[metric]
        paired = comparison(results, OURS, entry.name, metric) if learns else None
        rows.append(
            [
                results.title_of(entry.name),
                estimate(scores, "macro_f1"),
                estimate(scores, metric),
                estimate(within, "pearson"),
                paired.number if paired else "",
            ]
        )
    caption = f"Results per held-out {results.unit}, with 95% intervals."
    if any(row[3] for row in rows):
        caption += (
            f" For r within a {known.site}, each {known.site}'s mean is first subtracted from the"
            " scores and from the labels."
        )
    if any(row[4] for row in rows):
        caption += (
            f" The last column is the dysgrade model's gain in {in_sentence(metric)} over the row,"
            " on the repeats and recordings that both have."
        )
    if any((results.scores(entry.name)[metric] or 1) < CHANCE[metric] for entry in entries):
        caption += " A predictor that learns nothing falls below chance when folds are pooled."
    if given := listed(f"\u201c{results.title_of(model)}\u201d" for model in results.given_extra):
        caption += f" {given} also had the extra features."
    titles = (f"r within a {known.site}", "Paired difference")
    columns = [*estimate_columns(("macro_f1", metric)), *(Column(t, "estimate") for t in titles)]
    bold = [row for row, entry in enumerate(entries) if entry.name == results.corpus["headline"]]
    caption += " The study's main model is in bold." * bool(bold)
    return Table("main", caption, [Column("Model", "text"), *columns], rows, bold)


def main_entries(results: Results, official: bool = False) -> list[Entry]:
    """The baselines, the graders and their permuted runs, in that order."""
    return [
        *results.with_role("baseline", "confound", official=official),
        *results.with_role("grader", "selection", official=official),
        *results.with_role("permuted", official=official),
    ]


def model_table(results: Results, level: str, official: bool = False) -> Table:
    """The key metrics of the main entries."""
    protocol = "on the corpus's official split" if official else "in cross-validation"
    name = f"{'official-' * official}{level}s"
    caption = f"Results per {results.unit_of(level)} {protocol}."
    return _estimates(name, caption, results, main_entries(results, official), level)


def exploratory_table(results: Results) -> Table:
    """The key metrics of the models whose features were fixed by hand."""
    caption = (
        "Exploratory session models, each with a fixed recogniser and fixed measures: exact match,"
        " character error rate (cer), negative log-likelihood per character (nll_char), duration"
        " or a branch's distance from the controls. The best of these rows is optimistic, since"
        " picking it uses the held-out speakers."
    )
    entries = sorted(results.with_role("exploratory"), key=lambda entry: entry.name)
    return _estimates("exploratory", caption, results, entries, "speaker")


def _estimates(
    name: str, caption: str, results: Results, entries: Sequence[Entry], level: str
) -> Table:
    scores = [
        (results.title_of(e.name), s) for e in entries if (s := results.scores(e.name, level))
    ]
    return Table(
        name,
        caption,
        [MODEL, Column("n"), Column("Repeats"), *estimate_columns(KEY_METRICS)],
        [
            [title, tally(s["n"]), tally(s["repeats"]), *(estimate(s, m) for m in KEY_METRICS)]
            for title, s in scores
        ],
    )


def estimate_columns(metrics: Sequence[str], group: str = "") -> list[Column]:
    """A column for each metric with its interval."""
    return [Column(METRIC_TITLES[metric], "estimate", group) for metric in metrics]


def other_metrics_table(results: Results, level: str) -> Table:
    """The other metrics of the main entries, without the audit's baselines."""
    models = [entry.name for entry in main_entries(results) if entry.name in results.predictions]
    return Table(
        f"{level}s-more",
        f"Further metrics per {results.unit_of(level)}. MAE is the mean absolute error.",
        [MODEL, *(Column(METRIC_TITLES[metric]) for metric in OTHER_METRICS)],
        [
            [results.title_of(model), *(Number(scores[name]) for name in OTHER_METRICS)]
            for model in models
            if (scores := results.scores(model, level))
        ],
    )


def per_class_table(results: Results, level: str) -> Table:
    shown = [m for m in results.graders if results.scores(m, level)][:MOST_MODELS_PER_CLASS]
    titles = ("Precision", "Recall", "Support")
    rows: list[list[Cell]] = [[name] for name in results.classes if shown]
    for model in shown:
        for row, entry in zip(rows, results.scores(model, level)["per_class"], strict=True):
            row += [Number(entry["precision"]), Number(entry["recall"]), tally(entry["support"])]
    return Table(
        f"{level}s-per-class",
        f"Precision, recall and support of each class, per {results.unit_of(level)}.",
        [
            Column("Class", "text"),
            *(Column(t, group=results.title_of(m)) for m in shown for t in titles),
        ],
        rows,
    )


def choices_table(results: Results) -> Table:
    """The value of each setting that the inner folds chose most often."""
    rows: list[list[Cell]] = []
    for model in results.graders:
        choices = results.table(f"choices/{model}.csv")
        for setting, values in choices.drop(columns=["repeat", "fold"], errors="ignore").items():
            numeric = pd.api.types.is_numeric_dtype(values)
            texts = values.dropna().map("{:g}".format if numeric else str).replace("", "none")
            if len(times := texts.value_counts().sort_index()):
                counts = map(tally, (times.max(), len(values), len(times)))
                names = [results.title_of(model), str(setting).replace("_", " ")]
                rows.append([*names, str(times.idxmax()), *counts])
    return Table(
        "choices",
        "What the inner folds chose most often, and in how many of the outer folds.",
        [
            MODEL,
            *(Column(title, "text") for title in ("Setting", "Commonest choice")),
            *map(Column, ("Times", "Folds", "Different choices")),
        ],
        rows,
    )


def change_table(results: Results) -> Table:
    """How each model's score moves between visits."""
    changes = {model: results.scores(model).get("change", {}) for model in results.graders}
    return Table(
        "change",
        "Change between successive visits. The first column correlates the change in the held-out"
        " score with the change in the label. The second is the share of changed labels whose"
        " score moved the same way.",
        [MODEL, Column("r of the changes", "estimate"), Column("Same direction", "estimate")],
        [
            [results.title_of(model), *(estimate(own, m, 2) for m in ("pearson", "same_direction"))]
            for model, own in changes.items()
        ],
    )
