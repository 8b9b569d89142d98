"""One run's part of the paper: its section of the results, and its appendix."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from dysgrade.paper import prose
from dysgrade.paper.document import SYNTHETIC, Block, Bullets, Heading, Paragraph, Picture, Table
from dysgrade.paper.figures import scores
from dysgrade.paper.figures.front_end import front_end_panel
from dysgrade.paper.figures.style import PAGE_WIDTH, as_svg
from dysgrade.paper.results import Results
from dysgrade.paper.tables import ablations, audit, sites
from dysgrade.paper.tables import models as tables
from dysgrade.paper.tables.published import against_published

PANELS = 3  # side by side in a figure


@dataclass(frozen=True)
class Chapter:
    results: Results
    body: list[Block]
    appendix: list[Block]
    front_end: list[Block]  # for the method section


def write_chapter(results: Results) -> Chapter:
    """A run's section, its appendix and its figure of the front end."""
    heading = Heading(results.title, 2)
    body = [
        heading,
        *_corpus(results),
        *_models(results),
        *_section("Beside the published figures", against_published(results)),
        *_section("The gated-fusion network", _network(results)),
        *_section("Audit", _audit(results)),
    ]
    parts = (body, [heading, *_details(results)], _front_end(results))
    return Chapter(
        results, *([_owned(b, results) for b in part if _has_content(b)] for part in parts)
    )


def _corpus(results: Results) -> Iterator[Block]:
    yield from (Paragraph(warning, alert=True) for warning in prose.warnings(results))
    yield Paragraph(prose.corpus(results))
    yield Bullets(prose.notes(results))
    yield tables.corpus_table(results)


def _models(results: Results) -> Iterator[Block]:
    yield Paragraph(prose.outcome(results))
    for official in (False, True):
        yield tables.model_table(results, "speaker", official)
        yield tables.model_table(results, "utterance", official)
    yield sites.within_sites_table(results, "speaker")
    yield sites.per_site_table(results)
    yield audit.paired_table(results)
    if models := tables.shown_graders(results)[:PANELS]:
        yield _scores(results, models)
        yield _confusions(results, models)
    if len(curve := results.table("prompt_curve.csv")):
        caption = "dysgrade's error when a held-out speaker is graded from fewer prompts."
        yield _picture(results, "prompts", caption, partial(scores.prompt_curve, curve=curve), 1.7)
    yield from ablations.ablation_tables(results)


def _scores(results: Results, models: list[str]) -> Picture:
    marks = ", a bar a model's own interval, and a dotted line a class limit"
    caption = (
        "Each held-out speaker's score in the first repeat. A cross marks a wrong grade"
        f"{marks if results.corpus['has_scores'] else ''}. A model that predicts only classes is"
        " shown by its expected class index, counted from the class with the lowest scores."
    )
    draw = partial(scores.speaker_scores, results=results, models=models)
    return _picture(results, "scores", caption, draw, panels=len(models))


def _confusions(results: Results, models: list[str]) -> Picture:
    """Per speaker, and per utterance for the models that have an ablation table."""
    panels = [(model, "speaker") for model in models]
    ablated = [whole.name for whole in ablations.ablations_of(results)]
    panels += [(model, "utterance") for model in ablated if results.scores(model, "utterance")]
    caption = "Confusion matrices, averaged over repeats and shaded by the share of the true class."
    draw = partial(scores.confusions, results=results, panels=panels)
    longest = min(max(map(len, results.classes)), scores.LONGEST_TICK)
    height = 1.15 + 0.13 * min(len(results.classes), 16) + 0.045 * longest
    return _picture(results, "confusion", caption, draw, height, len(panels))


def _network(results: Results) -> Iterator[Block]:
    status = results.record("network/status.json")
    yield Paragraph(prose.network(status))
    yield ablations.network_table(results, status)
    curves = results.table("network/curves.csv")
    if len(curves) and (model := _network_shown(results, curves)):
        draw = partial(scores.learning_curves, curves=curves[curves["model"] == model])
        caption = f"Learning curves of {model}: each fold in grey, and their mean."
        yield _picture(results, "network-curves", caption, draw, 1.8)
    gates = results.table("network/gates.csv")
    if len(gates) and (model := _network_shown(results, gates)):
        weights = gates[gates["model"] == model].drop(columns="model").set_index("label")
        draw = partial(scores.gate_weights, gates=weights.dropna(axis=1))
        caption = f"Gate weights of {model} on the held-out utterances of each class."
        yield _picture(results, "network-gates", caption, draw, 0.8 + 0.18 * len(weights))


def _network_shown(results: Results, table: pd.DataFrame) -> str:
    """The full network, or else the first ablation that was trained."""
    return next((entry.name for entry in results.network if entry.name in set(table["model"])), "")


def _audit(results: Results) -> Iterator[Block]:
    if not results.audit:
        yield Paragraph("The audit has not been run, so no confound has been checked.", alert=True)
    yield Bullets(results.audit.get("findings", []))
    yield audit.permutation_table(results)
    yield audit.duplicate_table(results)


def _details(results: Results) -> Iterator[Block]:
    yield Paragraph(prose.settings(results))
    for level in ("speaker", "utterance"):
        yield tables.other_metrics_table(results, level)
        yield tables.per_class_table(results, level)
    yield sites.within_sites_table(results, "utterance")
    yield audit.sex_table(results)
    yield tables.exploratory_table(results)
    yield from ablations.ablation_tables(results, official=True)
    yield tables.choices_table(results)
    yield from _recognisers(results)


def _recognisers(results: Results) -> Iterator[Block]:
    measures, speakers = results.table("recogniser.csv"), results.table("speakers.csv")
    if measures.empty or speakers.empty:
        return
    graded = speakers.dropna(subset="rank").merge(measures, on="speaker")
    for encoder, reason in results.record("recogniser.json").items():
        if not reason:
            columns = {f"{encoder}_{name}": text for name, text in scores.RECOGNISER_PLOTS.items()}
            columns = {column: text for column, text in columns.items() if column in graded}
            yield _picture(
                results,
                f"recogniser-{encoder}",
                f"Each speaker's mean measures from the recogniser '{encoder}'. Nothing is fitted.",
                partial(
                    scores.recogniser_measures, results=results, speakers=graded, columns=columns
                ),
                height=1.9,
            )


def _front_end(results: Results) -> Iterator[Block]:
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
    width = min(PAGE_WIDTH, 0.6 + 2.0 * panels)
    return Picture(name, caption, as_svg(draw, height, results.synthetic, width))


def _section(title: str, blocks: Iterable[Block]) -> list[Block]:
    content = [block for block in blocks if _has_content(block)]
    return [Heading(title, 3), *content] if content else []


def _has_content(block: Block) -> bool:
    match block:
        case Table(rows=content) | Bullets(items=content) | Paragraph(text=content):
            return bool(content)
    return True


def _owned(block: Block, results: Results) -> Block:
    """Name the run in a table's or a figure's file and caption, and mark synthetic speech."""
    if not isinstance(block, Table | Picture):
        return block
    if isinstance(block, Table):
        block = replace(block, synthetic=results.synthetic)
    marks = [
        results.name,
        *[SYNTHETIC] * results.synthetic,
        *["smoke run"] * results.corpus["smoke"],
    ]
    caption = f"{', '.join(marks)}: {block.caption}"
    return replace(block, name=f"{results.name}/{block.name}", caption=caption)
