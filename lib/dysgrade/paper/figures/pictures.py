"""A run's figures with their captions. Nothing is drawn until a picture's SVG is asked for."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from dysgrade.evaluation.predictions import row_columns
from dysgrade.paper.figures import scores
from dysgrade.paper.figures.front_end import front_end_panel
from dysgrade.paper.figures.style import COLUMN_WIDTH, PAGE_WIDTH, as_svg
from dysgrade.paper.results import EXTRA_ALONE, FUSION, Results
from dysgrade.paper.tables.ablations import ablations_of
from dysgrade.paper.text.document import Picture

PANELS = 3  # side by side in a figure
MOST_IN_HEADLINE = 5  # studies; more would not fit on a page


def headline(studies: Sequence[Results]) -> Picture | None:
    shown = [study for study in studies if scores.compared_models(study)][:MOST_IN_HEADLINE]
    if not shown:
        return None
    height = sum(0.65 + 0.125 * len(scores.compared_models(study)) for study in shown)
    caption = (
        "Held-out results with 95% intervals. Simple predictors are grey, and models coloured."
    )
    if any((r.scores(m)[r.metric] or 0) < 0 for r in shown for m in scores.compared_models(r)):
        caption += " An arrow marks a value below zero."
    return Picture(
        "headline", caption, partial(as_svg, partial(scores.headline, studies=shown), height)
    )


def speaker_scores(results: Results) -> Iterator[Picture]:
    if models := [model for model in results.graders if model != EXTRA_ALONE][:PANELS]:
        marks = ", a grey bar the model's own 90% interval, and a dotted line a class limit"
        caption = (
            f"Each {results.unit}'s held-out score in the first repeat. A ring marks a wrong grade"
            f"{marks if results.corpus['has_scores'] else ''}."
        )
        draw = partial(scores.speaker_scores, results=results, models=models)
        yield _picture(results, "scores", caption, draw, 2.1, len(models))


def confusions(results: Results) -> Iterator[Picture]:
    """Per speaker, and per utterance for the models that have an ablation table."""
    panels = [(model, "speaker") for model in results.graders[:PANELS]]
    ablated = [whole.name for whole in ablations_of(results)]
    panels += [(model, "utterance") for model in ablated if results.scores(model, "utterance")]
    caption = "Confusion matrices, averaged over repeats and shaded by the share of the true class."
    draw = partial(scores.confusions, results=results, panels=panels)
    longest = min(max(map(len, results.classes)), scores.LONGEST_TICK)
    height = 1.15 + 0.13 * min(len(results.classes), 16) + 0.045 * longest
    if panels:
        yield _picture(results, "confusion", caption, draw, height, len(panels))


def prompt_curve(results: Results) -> Iterator[Picture]:
    if len(curve := results.table("prompt_curve.csv")) > 2:
        caption = (
            f"The dysgrade model, when a held-out {results.unit} is graded from fewer prompts."
        )
        yield _picture(
            results, "prompts", caption, partial(scores.prompt_curve, curve=curve), 1.5, 1
        )


def branches(results: Results) -> Iterator[Picture]:
    """Each branch alone, the choices of the inner folds, and the whole fusion."""
    own = [e for e in results.with_role("ablation") if e.variant_of == FUSION]
    models = {e.name: e.title for e in own if len(e.parts) == 1 and not e.unreferenced}
    for entry in results.with_role("selection"):
        models[entry.name] = entry.title.rpartition(", ")[2].capitalize()
    models = {m: title for m, title in models.items() if results.scores(m, "utterance")}
    if models and results.scores(FUSION, "utterance"):
        models[FUSION] = "All branches"
        caption = (
            "AAF-Lite's fusion beside each of its branches alone, and beside what the inner folds"
            " choose, with 95% intervals over speakers."
        )
        draw = partial(scores.branches, results=results, models=models, metric="balanced_accuracy")
        yield _picture(results, "branches", caption, draw, 0.6 + 0.15 * len(models), 1)


def learning_curves(results: Results) -> Iterator[Picture]:
    model, curves = _of_network(results, "network/curves.csv")
    if model:
        caption = f"{results.title_of(model)}: each fold's learning curve in grey, and their mean."
        draw = partial(scores.learning_curves, curves=curves)
        yield _picture(results, "network-curves", caption, draw, 1.8)


def gate_weights(results: Results) -> Iterator[Picture]:
    model, gates = _of_network(results, "network/gates.csv")
    if model:
        weights = gates.drop(columns="model").set_index("label").dropna(axis=1)
        caption = f"{results.title_of(model)}: gate weights on each class's held-out utterances."
        draw = partial(scores.gate_weights, gates=weights)
        yield _picture(results, "network-gates", caption, draw, 0.8 + 0.18 * len(weights))


def _of_network(results: Results, name: str) -> tuple[str, pd.DataFrame]:
    """The rows of the whole network, or else of the first ablation that was trained."""
    table = results.table(name)
    for entry in results.network:
        if len(table) and len(own := table[table["model"] == entry.name]):
            return entry.name, own
    return "", table


def recognisers(results: Results) -> Iterator[Picture]:
    measures, speakers = results.table("recogniser.csv"), results.table("speakers.csv")
    if measures.empty or speakers.empty:
        return
    graded = speakers.dropna(subset="rank").merge(measures, on=row_columns(speakers))
    sources = results.frozen.get("at_freezing", {}).get("checkpoints", {})
    for encoder, reason in results.record("recogniser.json").items():
        columns = {f"{encoder}_{name}": text for name, text in scores.RECOGNISER_PLOTS.items()}
        columns = {column: text for column, text in columns.items() if column in graded}
        if columns and not reason:
            source = sources.get(encoder, "the recogniser")
            yield _picture(
                results,
                f"recogniser-{encoder}",
                f"Each {results.unit}'s mean measures from {source}. Nothing is fitted.",
                partial(
                    scores.recogniser_measures, results=results, speakers=graded, columns=columns
                ),
                height=1.9,
            )


def front_end(results: Results) -> Iterator[Picture]:
    if word := results.record("front_end.json"):
        caption = (
            "One word on its way through the front end. The tight span (blue) feeds the encoder and"
            " the segmental tracks, and the wide span (orange) the suprasegmental ones. A gap is an"
            " undefined value."
        )
        yield _picture(results, "front-end", caption, partial(front_end_panel, word=word), 3.5)


def _picture(
    results: Results,
    name: str,
    caption: str,
    draw: Callable[..., None],
    height: float = 2.2,
    panels: int = PANELS,
) -> Picture:
    width = min(PAGE_WIDTH, 0.6 + 2.0 * panels) if panels > 1 else COLUMN_WIDTH
    svg = partial(as_svg, draw, height, results.synthetic, width)
    return Picture(name, caption, svg, wide=panels > 1)
