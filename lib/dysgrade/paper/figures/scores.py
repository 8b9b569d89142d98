"""Figures of the results. Each function draws on a figure that `style.as_svg` gives it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.figures.style import BLUE, FAINT, GREEN, GREY, INK, ORANGE, RED, SHADES, label
from dysgrade.paper.results import OURS, Results
from dysgrade.paper.text.document import SYNTHETIC
from dysgrade.paper.text.wording import count, number

MOST_NAMED_SPEAKERS = 20
MOST_NUMBERED_CLASSES = 8
SITE_MARKS = ((BLUE, "o"), (ORANGE, "s"), (GREEN, "^"), (GREY, "D"))
LONGEST_TICK = 18  # characters
RECOGNISER_PLOTS = {
    "exact": "Prompts recognised exactly",
    "cer": "Character error rate",
    "posterior": "Posterior of the prompt",
    "prompt_fit": "Fit to the prompt",
    "top_share": "Tokens that are the likeliest",
}


def compared_models(results: Results) -> list[str]:
    """The baselines and the whole models that have results."""
    entries = [*results.with_role("baseline", "confound"), *results.with_role("grader")]
    return [entry.name for entry in entries if results.scores(entry.name)]


def headline(figure: Figure, studies: Sequence[Results]) -> None:
    heights = [len(compared_models(results)) + 0.5 for results in studies]
    panels = figure.subplots(len(studies), 2, squeeze=False, sharey="row", height_ratios=heights)
    figure.set_layout_engine("constrained", h_pad=0.07)
    for results, (left, right) in zip(studies, panels, strict=True):
        models = compared_models(results)
        for axes, metric in zip((left, right), ("macro_f1", results.metric), strict=True):
            _estimates(axes, results, models, metric)
        left.set_yticks(range(len(models)), map(results.title_of, models))
        left.set_ylim(len(models) - 0.4, -0.6)
        _study_title(left, results)


def _study_title(axes: Axes, results: Results) -> None:
    """The figure is shown without the paper, so it says whose speech this is."""
    title = label(results.title, 64)
    heading = axes.annotate(
        title, (0.005, 1), (0, 15), ("figure fraction", "axes fraction"), "offset points",
        color=RED if results.synthetic else INK, weight="bold",
    )  # fmt: skip
    about = SYNTHETIC if results.synthetic else results.known.unlike_dysarthria
    aside = axes.annotate(
        label(about, 120 - round(1.3 * len(title))), (1, 0), (6, 0), heading, "offset points",
        size=7, va="bottom", color=GREY,
    )  # fmt: skip
    for text in (heading, aside):
        text.set_in_layout(False)


def _estimates(axes: Axes, results: Results, models: list[str], metric: str) -> None:
    """A value below zero is an arrow at the axis."""
    for row, model in enumerate(models):
        scores = results.scores(model)
        colour = (
            BLUE if model == OURS else ORANGE if results.entries[model].role == "grader" else GREY
        )
        if (value := scores[metric]) is not None:
            interval = scores["intervals"][metric] or [value, value]
            axes.plot(interval, [row, row], color=colour, solid_capstyle="butt")
            axes.plot(max(value, 0), row, "<" if value < 0 else "o", color=colour, clip_on=False)
        axes.text(1.03, row, number(value, 2), va="center", size=7)
    axes.set(xlim=(0, 1))
    axes.set_title(f"\n{METRIC_TITLES[metric]} per {results.unit}", size=7, pad=3)
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def speaker_scores(figure: Figure, results: Results, models: Sequence[str]) -> None:
    """Each speaker's held-out score in the first repeat, against the truth."""
    for axes, model in zip(_row_of_axes(figure, len(models)), models, strict=True):
        table = results.predictions[model]
        rows = table[(table["level"] == "speaker") & (table["repeat"] == table["repeat"].min())]
        x = _truth_axis(axes, results, rows["truth"], rows["true_score"])
        if "score_low" in rows and results.corpus["has_scores"]:
            axes.vlines(x, rows["score_low"], rows["score_high"], color=FAINT, linewidth=1)
        sites = results.sites_of(rows)
        shown = sorted(set(sites)) if 1 < sites.nunique() <= len(SITE_MARKS) else []
        for site, (colour, mark) in zip(shown or [""], SITE_MARKS, strict=False):
            own = (sites == site).to_numpy() | (not shown)
            name = label(site or "none", 14)
            axes.plot(x[own], rows["score"][own], mark, color=colour, alpha=0.85, mew=0, label=name)
        wrong = (rows["truth"] != rows["decision"]).to_numpy()
        axes.plot(x[wrong], rows["score"][wrong], "o", ms=6.5, mfc="none", mec=RED, mew=0.7)
        if len(rows) <= MOST_NAMED_SPEAKERS and results.names_speakers:
            _name_points(axes, rows["speaker"][wrong], x[wrong], rows["score"][wrong])
        scale = "Held-out score" if "score_low" in rows else "Expected class index"
        axes.set(title=results.title_of(model), ylabel=scale)
        if shown and model == models[0]:
            title = results.known.site.capitalize()
            axes.legend(title=title, title_fontsize=7, handletextpad=0, borderaxespad=0)


def _name_points(axes: Axes, names: pd.Series, xs: np.ndarray, ys: pd.Series) -> None:
    """Each name goes on the side of its point that has more room."""
    middle = np.mean(axes.get_xlim())
    for name, x, y in zip(names, xs, ys, strict=True):
        side, offset = ("right", -4) if x > middle else ("left", 4)
        axes.annotate(
            label(name, 12), (x, y), (offset, -2), textcoords="offset points", ha=side, size=5.5
        ).set_in_layout(False)


def recogniser_measures(
    figure: Figure, results: Results, speakers: pd.DataFrame, columns: dict[str, str]
) -> None:
    """`speakers` has each one's rank, score and mean measures; `columns` titles the measures."""
    for axes, (column, title) in zip(
        _row_of_axes(figure, len(columns)), columns.items(), strict=True
    ):
        x = _truth_axis(axes, results, speakers["rank"], speakers["score"])
        axes.plot(x, speakers[column], "o", color=BLUE, alpha=0.8, markeredgewidth=0)
        axes.set(title=title)


def _truth_axis(axes: Axes, results: Results, ranks: pd.Series, scores: pd.Series) -> np.ndarray:
    """Where speakers stand: at their true scores, or else side by side in their classes."""
    if results.corpus["has_scores"]:
        for limit in results.corpus["limits"]:
            axes.axvline(limit, color=GREY, linewidth=0.5, linestyle=":")
        axes.set(xlabel="Rated score")
        return scores.to_numpy(float)
    _class_ticks(axes, results.classes)
    axes.set(xlabel="True class", xlim=(-0.5, len(results.classes) - 0.5))
    classmates = ranks.groupby(ranks)
    offsets = (classmates.cumcount() + 0.5) / classmates.transform("size") - 0.5
    return (ranks + 0.6 * offsets).to_numpy(float)


def confusions(figure: Figure, results: Results, panels: Sequence[tuple[str, str]]) -> None:
    """One matrix for each (model, level), shaded by the share of the true class."""
    size = len(results.classes)
    edges = np.arange(size + 1) - 0.5
    all_axes = _row_of_axes(figure, len(panels), sharey=True)
    for axes, (model, level) in zip(all_axes, panels, strict=True):
        matrix = np.array(results.scores(model, level)["confusion"], dtype=float)
        shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9)
        axes.pcolormesh(edges, edges, shares, cmap=SHADES, vmin=0, vmax=1, ec=FAINT, lw=0.5)
        for (row, column), cell in np.ndenumerate(matrix if size <= MOST_NUMBERED_CLASSES else []):
            colour = "white" if shares[row, column] > 0.5 else INK if cell else GREY
            axes.text(column, row, count(cell), ha="center", va="center", color=colour, size=6.5)
        _class_ticks(axes, results.classes)
        axes.set(
            title=f"{results.title_of(model)}\nper {results.unit_of(level)}", xlabel="Decision"
        )
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    all_axes[0].set_yticks(range(size), [label(name, LONGEST_TICK) for name in results.classes])
    all_axes[0].set(ylabel="True class", ylim=(size - 0.5, -0.5))


def prompt_curve(figure: Figure, curve: pd.DataFrame) -> None:
    titles = {"score_mae": "Mean absolute error", "accuracy": "Accuracy"}
    ticks = curve["prompts"][::-1][:: 1 + len(curve) // 6]
    for axes, (metric, title) in zip(_row_of_axes(figure, 2), titles.items(), strict=True):
        axes.plot(curve["prompts"], curve[metric], "o-", clip_on=False)
        axes.set(xscale="log", xlabel="Prompts heard", title=title)
        axes.set_xticks(ticks, map(count, ticks))
        axes.set_ylim(0, 1 if metric == "accuracy" else None)
        axes.minorticks_off()
        axes.grid(axis="y")


def branches(figure: Figure, results: Results, models: dict[str, str], metric: str) -> None:
    """`models` titles the versions of a fusion. The last is the whole one."""
    axes = figure.subplots()
    for row, model in enumerate(models):
        scores, colour = (
            results.scores(model, "utterance"),
            BLUE if row + 1 == len(models) else GREY,
        )
        axes.plot(scores["intervals"][metric] or [np.nan] * 2, [row, row], color=colour)
        axes.plot(scores[metric], row, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(models)), list(models.values()))
    axes.set(xlim=(0, 1), ylim=(len(models) - 0.4, -0.6))
    axes.set(xlabel=f"{METRIC_TITLES[metric]} per utterance")
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def learning_curves(figure: Figure, curves: pd.DataFrame) -> None:
    """One model's folds, and their mean over the rounds that every fold reached."""
    titles = {
        "train_loss": "Training loss",
        "validation_mae": "Ordinal MAE per validation utterance",
    }
    for axes, (column, title) in zip(_row_of_axes(figure, 2), titles.items(), strict=True):
        folds = curves.groupby(["round", "fold"])[column].mean().unstack()
        axes.plot(folds.index, folds, color=GREY, alpha=0.35, linewidth=0.6)
        axes.plot(folds.index, folds.mean(axis=1, skipna=False), "o-", color=BLUE)
        axes.set(title=title, xlabel="Validation round")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def gate_weights(figure: Figure, gates: pd.DataFrame) -> None:
    """`gates` is indexed by class, with one column per branch."""
    axes = figure.subplots()
    rows, left = np.arange(len(gates)), np.zeros(len(gates))
    for branch, weights in gates.items():
        bars = axes.barh(rows, weights, left=left, label=str(branch).capitalize(), ec="white")
        axes.bar_label(bars, [number(w, 2) for w in weights], label_type="center", color="white")
        left = left + weights.to_numpy()
    axes.set_yticks(rows, map(label, gates.index))
    axes.set(xlim=(0, 1), xlabel="Mean gate weight")
    axes.invert_yaxis()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _row_of_axes(figure: Figure, panels: int, sharey: bool = False) -> list[Axes]:
    return list(figure.subplots(1, panels, squeeze=False, sharey=sharey)[0])


def _class_ticks(axes: Axes, classes: Sequence[str]) -> None:
    names = [label(name, LONGEST_TICK) for name in classes]
    width = len(names) * max(map(len, names))  # in characters, side by side
    angle = 0 if width <= 24 else 30 if width <= 70 else 60
    turned = {"rotation": angle, "ha": "right", "rotation_mode": "anchor"} if angle else {}
    axes.set_xticks(range(len(names)), names, minor=False, **turned)
