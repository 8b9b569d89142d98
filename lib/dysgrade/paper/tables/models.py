"""Tables of a run's corpus and models. One with no rows is left out of the paper."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from dysgrade.evaluation.summary import EXPLORATORY, LEVELS, score_levels
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import SYNTHETIC, Column, Table, count, estimate, number
from dysgrade.paper.names import (
    BRANCHES,
    GRADERS,
    NETWORK,
    OFFICIAL,
    SELECTIONS,
    UNREFERENCED,
    WITHOUT,
    branches_of,
    main_models,
    title_of,
)
from dysgrade.paper.results import Results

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
            title_of(model),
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
    return Table("overview", caption, columns + _estimate_columns(KEY_METRICS[1:]), rows)


def leading_models(results: Results) -> list[str]:
    models = dict.fromkeys([results.corpus["headline"], "dysgrade"])
    return [model for model in models if results.scores(model)]


def corpus_table(results: Results) -> Table:
    """What each class lost before any model saw it."""
    speakers, speech = results.table("speakers.csv"), results.table("speech.csv")
    exclusions = results.table("exclusions.csv")
    parts = {}
    if len(speakers):
        graded = speakers[speakers["rank"].notna()]
        by_class = graded.groupby(graded["rank"].map(lambda rank: results.classes[int(rank)]))
        parts["Speakers"] = by_class.size()
        parts["Female"] = by_class["sex"].agg(lambda sex: (sex == "f").sum() if any(sex) else None)
        parts["Median age"] = by_class["age"].median()
        parts["Recordings"] = by_class["recordings"].sum()
    if "label" in exclusions:
        parts["Excluded"] = (
            exclusions["label"].value_counts().reindex(results.classes, fill_value=0)
        )
    if len(speech):
        spans = speech.set_index("label")
        parts["No speech found"], parts["Over 4 s"] = spans["fallbacks"], spans["over_4_s"]
        parts["Median speech (s)"] = spans["median_speech_s"]
    frame = pd.DataFrame(parts, index=results.classes, dtype=float).dropna(axis=1, how="all")
    return Table(
        "corpus",
        "The graded speakers and their recordings. Where no speech is found, the whole recording"
        " is used.",
        [Column("Class", "text"), *map(Column, frame.columns)],
        [[str(name), *map(count, row)] for name, row in frame.iterrows() if len(row)],
    )


def model_table(results: Results, level: str, official: bool = False) -> Table:
    """The baselines, the graders and their permuted runs."""
    suffix = OFFICIAL if official else ""
    names = [*results.summary["models"], *results.summary["baselines"]]
    models = main_models(name.removesuffix(suffix) for name in names if name.endswith(suffix))
    protocol = "on the corpus's official split" if official else "in cross-validation"
    return _estimates(
        f"{'official-' * official}{level}s",
        f"Results per {level} {protocol}.",
        {title_of(model): results.scores(model + suffix, level) for model in models},
        bold=title_of(results.corpus["headline"]),
    )


def exploratory_table(results: Results) -> Table:
    models = [m for m in results.summary["models"] if m.startswith(EXPLORATORY)]
    return _estimates(
        "exploratory",
        "Exploratory session models with fixed features, per speaker. The best of these rows is"
        " optimistic, since picking it uses the held-out speakers.",
        {title_of(model): results.scores(model) for model in models},
    )


def _estimates(name: str, caption: str, scores: Mapping[str, Any], bold: str = "") -> Table:
    scores = {title: values for title, values in scores.items() if values}
    return Table(
        name,
        caption + " The headline model is in bold." * (bold in scores),
        [MODEL, Column("n"), Column("Repeats"), *_estimate_columns(KEY_METRICS)],
        [
            [title, count(s["n"]), count(s["repeats"]), *(estimate(s, m) for m in KEY_METRICS)]
            for title, s in scores.items()
        ],
        [row for row, title in enumerate(scores) if title == bold],
    )


def _estimate_columns(metrics: Sequence[str], group: str = "") -> list[Column]:
    return [Column(METRIC_TITLES[metric], "estimate", group) for metric in metrics]


def other_metrics_table(results: Results, level: str) -> Table:
    scores = {m: s for m in main_models(results.predictions) if (s := results.scores(m, level))}
    metrics = [name for name in OTHER_METRICS if any(s[name] is not None for s in scores.values())]
    return Table(
        f"{level}s-more",
        f"Further metrics per {level}. Their intervals are in summary.json.",
        [MODEL, *(Column(METRIC_TITLES[metric]) for metric in metrics)],
        [[title_of(model), *(number(s[name]) for name in metrics)] for model, s in scores.items()],
    )


def shown_graders(results: Results) -> list[str]:
    """The leading models, then the others."""
    wanted = dict.fromkeys([*leading_models(results), *GRADERS])
    return [m for m in wanted if m not in SELECTIONS and results.scores(m)]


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
        [Column("Class", "text"), *(Column(t, group=title_of(m)) for m in shown for t in titles)],
        rows,
    )


def fusion_table(results: Results) -> Table:
    """Every subset of the branches, with and without the control reference."""
    present = {b for m in results.predictions for b in branches_of(m.removesuffix(UNREFERENCED))}
    branches = [branch for branch in BRANCHES if branch in present]
    subsets = {
        f"fusion_{'+'.join(subset)}": " + ".join(subset).capitalize()
        for size in range(1, len(branches) + 1)
        for subset in combinations(branches, size)
    } | {
        "fusion": "All branches",
        "fusion_chosen": "The subset that the inner folds choose",
        "fusion_best_branch": "The branch that the inner folds choose",
    }
    groups = {"": "With the control reference", UNREFERENCED: "Without it"}
    if f"fusion{UNREFERENCED}" not in results.predictions:
        used = results.record("reference.json").get("used")
        groups = {"": groups[""] if used else "Without a control reference"}
    cells = {
        "Utterance accuracy": ("utterance", "accuracy"),
        "Utterance macro-F1": ("utterance", "macro_f1"),
        "Utterance AUROC": ("utterance", "auroc"),
        "Speaker accuracy": ("speaker", "accuracy"),
    }
    rows = [
        [title]
        + [number(results.scores(model + g, lv).get(m)) for g in groups for lv, m in cells.values()]
        for model, title in subsets.items()
        if branches and results.scores(model)
    ]
    columns = [Column(title, group=group) for group in groups.values() for title in cells]
    caption = "AAF-Lite's fusion with each subset of its branches."
    return Table("fusion-ablation", caption, [Column("Branches", "text"), *columns], rows)


def hyb_dysnet_table(results: Results, official: bool = False) -> Table:
    """The ablations may have fewer repeats than the whole model, which is then cut to theirs."""
    suffix = OFFICIAL if official else ""
    ablations = [
        model
        for model in results.predictions
        if model.startswith(WITHOUT) and model.endswith(OFFICIAL) == official
    ]
    scores = {title_of(m.removesuffix(suffix)): results.summary["models"][m] for m in ablations}
    scores = dict(sorted(scores.items(), key=lambda item: "voter" in item[0]))
    if ablations and (whole := results.predictions.get(f"hyb_dysnet{suffix}")) is not None:
        shared = whole["repeat"].isin(results.predictions[ablations[0]]["repeat"])
        scores = {"Hyb-DysNet": score_levels(whole[shared], results.corpus), **scores}
    metrics = ("macro_f1", "auroc")
    columns = [c for level in LEVELS for c in _estimate_columns(metrics, f"Per {level}")]
    return Table(
        f"{'official-' * official}hyb-dysnet-ablation",
        f"Hyb-DysNet without each stream and each voter{', on the official split' * official}."
        " All rows use the same folds. An utterance is one file.",
        [MODEL, Column("Repeats"), *columns],
        [
            [title, count(levels["speaker"]["repeats"])]
            + [estimate(levels[level], metric) for level in LEVELS for metric in metrics]
            for title, levels in scores.items()
        ],
    )


def choices_table(results: Results) -> Table:
    rows = []
    for model in shown_graders(results):
        choices = results.table(f"choices/{model}.csv")
        settings = choices.drop(columns=["repeat", "fold"], errors="ignore")
        for row, (setting, values) in enumerate(settings.items()):
            title = title_of(model) if row == 0 else ""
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


def network_table(results: Results, status: Mapping[str, Any]) -> Table:
    """Every variant that was started, against the majority baseline."""
    models = [model for model in NETWORK if model in status or model in results.predictions]
    cells = [("utterance", "accuracy"), ("utterance", "macro_f1"), ("speaker", "accuracy")]
    rows = []
    for model in ["majority", *models] if models else []:
        state = status.get(model)
        folds = f"{state['folds_done']} of {state['folds']}" if state else ""
        rows.append(
            [NETWORK.get(model, title_of(model)), folds, count(state["steps"]) if state else ""]
            + [estimate(results.scores(model, level), metric) for level, metric in cells]
        )
    return Table(
        "network",
        "The network and its ablations, against the majority baseline.",
        [MODEL, Column("Folds done"), Column("Steps")]
        + [Column(METRIC_TITLES[metric], "estimate", f"Per {level}") for level, metric in cells],
        rows,
    )
