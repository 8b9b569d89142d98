"""A manuscript's files: content.json, its tables and figures, the Typst source and the PDFs."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import matplotlib
import typst

from dysgrade.archive.files import write_bytes, write_csv, write_json
from dysgrade.paper.manuscript import Document, Manuscript, write_manuscript
from dysgrade.paper.results import Results
from dysgrade.paper.stamp import PDF, SUPPLEMENT
from dysgrade.paper.tables.formats import as_frame, as_latex
from dysgrade.paper.text.document import Block, Picture, Table

TEMPLATES = Path(__file__).with_name("templates")
FIGURE_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
FIGURE_PAGE = b"""
#set page(width: auto, height: auto, margin: 0pt)
#set document(date: none)
#image(bytes(sys.inputs.svg))
"""


def write_paper(folder: Path, runs: Sequence[Results]) -> None:
    """Fill an empty folder. The same results give the same bytes."""
    manuscript = write_manuscript(runs)
    write_text(folder, manuscript)
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[str(FIGURE_FONTS)])

    def make_pdf(path: Path, source: Any, **inputs: str) -> None:
        compiler = typst.Compiler(source, root=str(folder), font_paths=fonts, sys_inputs=inputs)
        compiler.compile(output=str(path), pdf_tags=False)  # tags triple the size

    for picture in (block for block in _blocks(manuscript) if isinstance(block, Picture)):
        write_bytes(folder / "figures" / f"{picture.name}.svg", svg := picture.draw())
        make_pdf(folder / "figures" / f"{picture.name}.pdf", FIGURE_PAGE, svg=svg.decode())
    for name in (PDF, SUPPLEMENT):
        make_pdf(folder / name, (folder / "source" / name).with_suffix(".typ"))


def write_text(folder: Path, manuscript: Manuscript) -> None:
    """Every sentence and table, with no figure or PDF."""
    content = {
        "title": manuscript.title,
        "abstract": manuscript.abstract,
        "paper": _described(manuscript.paper),
        "supplement": _described(manuscript.supplement),
    }
    write_json(folder / "source" / "content.json", content)
    for template in TEMPLATES.glob("*.typ"):
        write_bytes(folder / "source" / template.name, template.read_bytes())
    for table in (block for block in _blocks(manuscript) if isinstance(block, Table)):
        write_bytes(folder / "tables" / f"{table.name}.tex", as_latex(table).encode())
        write_csv(folder / "tables" / f"{table.name}.csv", as_frame(table))
    for run, text in manuscript.methods.items():
        write_bytes(folder / "methods" / f"{run}.txt", text.encode())


def _blocks(manuscript: Manuscript) -> list[Block]:
    return [block for block, _ in (*manuscript.paper.blocks, *manuscript.supplement.blocks)]


def _described(document: Document) -> dict[str, Any]:
    return {
        "blocks": [
            {"kind": type(block).__name__.lower(), "label": label, **_fields(block)}
            for block, label in document.blocks
        ],
        "references": list(map(str, document.references)),
        "note": document.note,
    }


def _fields(block: Block) -> dict[str, Any]:
    if isinstance(block, Picture):
        return {"name": block.name, "caption": block.caption, "wide": block.wide}
    if isinstance(block, Table):
        return vars(block) | {"columns": list(map(asdict, block.columns)), "rows": block.printed()}
    return asdict(block)
