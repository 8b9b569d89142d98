"""Assemble the paper: content.json, its tables and figures, the Typst source and the PDF."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import typst

from dysgrade.archive.files import write_bytes, write_csv, write_json
from dysgrade.evaluation.intervals import CONFIDENCE, RESAMPLES
from dysgrade.paper import prose
from dysgrade.paper.chapter import Chapter
from dysgrade.paper.document import Block, Picture, Table, count, sentence
from dysgrade.paper.figures import scores
from dysgrade.paper.figures.style import as_svg
from dysgrade.paper.results import Results
from dysgrade.paper.tables.formats import as_frame, as_latex
from dysgrade.paper.tables.models import overview
from dysgrade.paper.tables.published import CORPORA, published_claims

TEMPLATES = Path(__file__).with_name("templates")
FIGURE_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
MOST_IN_HEADLINE = 5  # studies; more would not fit on a page


def write_paper(folder: Path, chapters: Sequence[Chapter]) -> None:
    """Fill an empty folder. The same results give the same bytes."""
    chapters = sorted(chapters, key=lambda c: (c.results.synthetic, c.results.corpus["speech"]))
    studies = [chapter.results for chapter in chapters]
    parts: dict[str, Sequence[Block]] = {
        "published": [published_claims()],
        "front_end": next((chapter.front_end for chapter in chapters if chapter.front_end), []),
        "overview": _overview(studies),
        "results": [block for chapter in chapters for block in chapter.body],
        "appendix": [block for chapter in chapters for block in chapter.appendix],
    }
    content = {name: [_export(block, folder) for block in part] for name, part in parts.items()}
    write_json(folder / "source" / "content.json", content | _facts(studies))
    for template in TEMPLATES.glob("*.typ"):
        shutil.copyfile(template, folder / "source" / template.name)
    compiler = typst.Compiler(
        str(folder / "source" / "paper.typ"),
        root=str(folder),
        font_paths=[str(FIGURE_FONTS)],
        ignore_system_fonts=True,
    )
    compiler.compile(output=str(folder / "paper.pdf"), pdf_tags=False)  # tags triple the size


def _overview(studies: Sequence[Results]) -> list[Block]:
    results = [study for study in studies if not study.corpus["smoke"]]
    shown = [study for study in results if scores.compared_models(study)][:MOST_IN_HEADLINE]
    if not shown:
        return []
    height = sum(0.65 + 0.125 * len(scores.compared_models(study)) for study in shown)
    caption = (
        "Held-out results per speaker, with their intervals. Baselines are grey, and this archive's"
        " own model is blue. An arrow marks a value below zero."
    )
    picture = Picture("headline", caption, as_svg(partial(scores.headline, studies=shown), height))
    table = overview(results)
    return [table, picture] if table.rows else [picture]


def _facts(studies: Sequence[Results]) -> dict[str, Any]:
    """What the template's own text needs to know."""
    # The fixed text already cites the corpus of AAF.
    cited = [study.corpus for study in studies if study.corpus["published"] != "aaf"]
    citations = dict.fromkeys(sentence(corpus["citation"]) for corpus in cited)
    return {
        "abstract": " ".join(filter(None, map(prose.abstract, studies))),
        "citations": list(filter(None, citations)),
        "confidence": f"{CONFIDENCE:.0%}",
        "published_corpora": CORPORA,
        "resamples": count(RESAMPLES),
        "studies": [
            {"synthetic": study.synthetic, "title": study.title}
            | {key: study.corpus[key] for key in ("population", "published", "speakers")}
            for study in studies
        ],
    }


def _export(block: Block, folder: Path) -> dict[str, Any]:
    """Write a block's own files, and describe it for the template."""
    fields = asdict(block)
    if isinstance(block, Table):
        write_bytes(folder / "tables" / f"{block.name}.tex", as_latex(block).encode())
        write_csv(folder / "tables" / f"{block.name}.csv", as_frame(block))
    elif isinstance(block, Picture):
        write_bytes(folder / "figures" / f"{block.name}.svg", fields.pop("svg"))
    return {"kind": type(block).__name__.lower(), **fields}
