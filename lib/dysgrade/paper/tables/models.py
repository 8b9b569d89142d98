"""Tables of a run's corpus and models. One with no rows is left out of the paper."""

from collections.abc import Sequence

import pandas as pd

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import SYNTHETIC, Column, Table, count, estimate, number
from dysgrade.paper.results import OURS, Results

KEY_METRICS = ("accuracy", "macro_f1", "auroc", "pearson")
OTHER_METRICS = (
    "balanced_accuracy", "macro_precision", "weighted_f1", "macro_specificity", "ordinal_mae",
    "within_one", "mean_probability_accuracy", "score_mae", "interval_coverage",
)  # fmt: skip
MODEL = Column("Model", "text")
MOST_CHOICES_SHOWN = 4


def overview(studies: Sequence[Results]) -> Table:
    rows = [
        [
            results.title if row == 0 else "",
            "synthetic" if results.synthetic else "recorded",
            results.title_of(model),
            count(scores["n"]),
            *(estimate(scores, metric) for metric in KEY_METRICS[1:]),
        ]
        for results in studies
        for row, model in enumerate(leading_models(results))
        if (scores := results.scores(model))
    ]
    columns = [Column("Study", "text"), Column("Speech", "text"), MODEL, Column("n")]
    caption = "Each study's headline model, and dysgrade, per held-out speaker."
    if any(results.synthetic for results in studies):
        caption += f" Results on {SYNTHETIC} test the software and say nothing about dysarthria."
    return Table("overview", caption, columns + estimate_columns(KEY_METRICS[1:]), rows)


def leading_models(results: Results) -> list[str]:
    """The headline model and ours, where they have results."""
    models = dict.fromkeys([results.corpus["headline"], OURS])
    return [model for model in models if results.scores(model)]


def corpus_table(results: Results) -> Table:
    """What each class lost before any model saw it."""
    speakers, speech = results.speakers, results.table("speech.csv")
    exclusions, attempts = results.table("exclusions.csv"), results.table("attempts.csv")
    parts = {}
    if len(speakers):
        speakers["class"] = speakers["rank"].map(dict(enumerate(results.classes)))
        by_class = speakers[speakers["used"] > 0].groupby("class")
        parts["Speakers"] = by_class.size()
        parts["Female"] = by_class["sex"].agg(lambda sex: (sex == "f").sum() if any(sex) else None)
        parts["Median age"] = by_class["age"].median()
        parts["Recordings"] = by_class["used"].sum()
    if "label" in exclusions:
        parts["Excluded"] = (
            exclusions["label"].value_counts().reindex(results.classes, fill_value=0)
        )
    if "outcome" in attempts and len(speakers):
        labels = attempts["speaker"].map(speakers.set_index("speaker")["class"])
        for outcome in ("Trimmed", "Abandoned", "Left out"):
            counts = labels[attempts["outcome"] == outcome.lower()].value_counts()
            parts[outcome] = counts.reindex(results.classes, fill_value=0)
    if len(speech):
        spans = speech.set_index("label")
        parts["Undetected"], parts["Over 4 s"] = spans["fallbacks"], spans["over_4_s"]
        parts["Median speech (s)"] = spans["median_speech_s"]
    frame = pd.DataFrame(parts, index=results.classes, dtype=float).dropna(axis=1, how="all")
    return Table(
        "corpus",
        "The graded speakers and the recordings used. An excluded file cannot be read, and a take"
        " that is left out holds no attempt. Where the detector misses speech, all of it is used.",
        [Column("Class", "text"), *map(Column, frame.columns)],
        [[str(name), *map(count, row)] for name, row in frame.iterrows() if len(row)],
    )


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
    name, caption = f"{'official-' * official}{level}s", f"Results per {level} {protocol}."
    return _estimates(name, caption, results, main_entries(results, official), level)


def exploratory_table(results: Results) -> Table:
    """The key metrics of the models whose features were fixed by hand."""
    caption = (
        "Exploratory session models with fixed features, per speaker. The best of these rows is"
        " optimistic, since picking it uses the held-out speakers."
    )
    entries = sorted(results.with_role("exploratory"), key=lambda entry: entry.name)
    return _estimates("exploratory", caption, results, entries, "speaker")


def _estimates(
    name: str, caption: str, results: Results, entries: Sequence[Entry], level: str
) -> Table:
    scores = [(entry.title, s) for entry in entries if (s := results.scores(entry.name, level))]
    headline = results.title_of(results.corpus["headline"])
    bold = [row for row, (title, _) in enumerate(scores) if title == headline]
    return Table(
        name,
        caption + " The headline model is in bold." * bool(bold),
        [MODEL, Column("n"), Column("Repeats"), *estimate_columns(KEY_METRICS)],
        [
            [title, count(s["n"]), count(s["repeats"]), *(estimate(s, m) for m in KEY_METRICS)]
            for title, s in scores
        ],
        bold,
    )


def estimate_columns(metrics: Sequence[str], group: str = "") -> list[Column]:
    """A column for each metric with its interval."""
    return [Column(METRIC_TITLES[metric], "estimate", group) for metric in metrics]


def other_metrics_table(results: Results, level: str) -> Table:
    """The other metrics of the main entries, without the audit's baselines."""
    models = [entry.name for entry in main_entries(results) if entry.name in results.predictions]
    scores = {m: s for m in models if (s := results.scores(m, level))}
    metrics = [name for name in OTHER_METRICS if any(s[name] is not None for s in scores.values())]
    return Table(
        f"{level}s-more",
        f"Further metrics per {level}. Their intervals are in summary.json.",
        [MODEL, *(Column(METRIC_TITLES[metric]) for metric in metrics)],
        [
            [results.title_of(model), *(number(s[name]) for name in metrics)]
            for model, s in scores.items()
        ],
    )


def shown_graders(results: Results) -> list[str]:
    """The leading models, then the others."""
    wanted = dict.fromkeys(
        [*leading_models(results), *(e.name for e in results.with_role("grader"))]
    )
    return [m for m in wanted if results.scores(m)]


def per_class_table(results: Results, level: str) -> Table:
    scores = {
        model: results.scores(model, level)["per_class"]
        for model in shown_graders(results)
        if results.scores(model, level)
    }
    shown = dict(list(scores.items())[:3])
    titles = ("Precision", "Recall", "Support")
    rows = [[name] for name in results.classes if shown]
    for entries in shown.values():
        for row, entry in zip(rows, entries, strict=True):
            row += [number(entry["precision"]), number(entry["recall"]), count(entry["support"])]
    return Table(
        f"{level}s-per-class",
        f"Precision, recall and support of each class, per {level}.",
        [
            Column("Class", "text"),
            *(Column(t, group=results.title_of(m)) for m in shown for t in titles),
        ],
        rows,
    )


def choices_table(results: Results) -> Table:
    """How often the inner folds chose each value of each setting."""
    rows = []
    for model in shown_graders(results):
        choices = results.table(f"choices/{model}.csv")
        settings = choices.drop(columns=["repeat", "fold"], errors="ignore")
        for row, (setting, values) in enumerate(settings.items()):
            title = results.title_of(model) if row == 0 else ""
            rows.append([title, str(setting).replace("_", " "), _describe_choices(values)])
    return Table(
        "choices",
        "What the inner folds chose, with the number of outer folds in brackets.",
        [MODEL, Column("Setting", "text"), Column("Choices", "text")],
        rows,
    )


def _describe_choices(values: pd.Series) -> str:
    numeric = pd.api.types.is_numeric_dtype(values)
    if numeric and values.nunique() > MOST_CHOICES_SHOWN:
        return f"median {values.median():.3g}, from {values.min():.3g} to {values.max():.3g}"
    texts = values.dropna().map("{:g}".format if numeric else str).replace("", "none")
    tally = texts.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    shown = [f"{value} ({folds})" for value, folds in tally.head(MOST_CHOICES_SHOWN).items()]
    others = tally.iloc[MOST_CHOICES_SHOWN:].sum()
    return "; ".join([*shown, f"others ({others})"] if others else shown)
