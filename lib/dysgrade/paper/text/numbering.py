"""Citations and cross-references: the prose marks them, and `Numbering` turns marks into numbers.

A reference is listed only if it is cited, so a paper names only what it speaks of.
"""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dysgrade.paper.text.document import Block, Bullets, Heading, Paragraph, Picture, Table
from dysgrade.paper.text.wording import TIE, one_line

# Unicode keeps these for a program's own use, so no corpus has them.
OPEN, APART, CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
MARK = re.compile(f"{OPEN}(cite|quote|ref){APART}([^{OPEN}]*?){CLOSE}")
SEVERAL = re.compile(rf"(Table|Figure|Section){TIE}S?\d+(?:(?:,| and) \1{TIE}S?\d+)+")
UNCHECKED = "\N{DAGGER}"
UNCHECKED_NOTE = (
    f"{UNCHECKED} Not checked against the original. It is cited for the method or corpus that it"
    " names, and no figure is taken from it."
)


@dataclass(frozen=True)
class Reference:
    authors: str = ""
    title: str = ""
    where: str = ""
    checked: bool = True

    def __str__(self) -> str:
        parts = (part.removesuffix(".") for part in (self.authors, self.title, self.where) if part)
        return ". ".join(parts) + "." + UNCHECKED * (not self.checked)


def cite(*keys: str) -> str:
    """Works of references.toml. The mark begins with the space that goes before it."""
    return f"{TIE}{OPEN}cite{APART}{APART.join(keys)}{CLOSE}"


def cite_text(citation: str) -> str:
    """A work as a study's own settings give it, if they do."""
    return f"{TIE}{OPEN}quote{APART}{one_line(citation)}{CLOSE}" if citation else ""


def ref(name: str) -> str:
    """A table, figure or section."""
    return f"{OPEN}ref{APART}{name}{CLOSE}"


def names_in(block: Block) -> list[str]:
    """What a block's running text refers to, in order."""
    texts = block.items if isinstance(block, Bullets) else [getattr(block, "text", "")]
    return [name for text in texts for kind, name in MARK.findall(text) if kind == "ref"]


def labels_of(blocks: Iterable[Block], prefix: str = "") -> list[str]:
    """What each block is called, such as "Table 2" or "3.1"; "" for one that has no number."""
    labels, counts, sections = [], {"Table": 0, "Figure": 0}, [0]
    for block in blocks:
        label = ""
        if isinstance(block, Table | Picture):
            counts[kind := "Table" if isinstance(block, Table) else "Figure"] += 1
            label = f"{kind}{TIE}{prefix}{counts[kind]}"
        elif isinstance(block, Heading):
            *above, own = [*sections, 0][: block.level]
            sections = [*above, own + 1]
            label = prefix + ".".join(map(str, sections))
        labels.append(label)
    return labels


class Numbering:
    """One document's list of references, which grows as its text is resolved."""

    def __init__(self, labelled: Iterable[tuple[Block, str]] = ()) -> None:
        self.references: list[Reference] = []
        self._labels = {
            block.name: f"Section{TIE}{label}" if isinstance(block, Heading) else label
            for block, label in labelled
            if isinstance(block, Heading | Table | Picture)
        }

    @property
    def note(self) -> str:
        return "" if all(work.checked for work in self.references) else UNCHECKED_NOTE

    def text(self, text: str) -> str:
        text = MARK.sub(lambda mark: self._resolved(mark[1], mark[2].split(APART)), text)
        return SEVERAL.sub(lambda m: f"{m[1]}s{TIE}" + m[0].replace(m[1] + TIE, ""), text)

    def block(self, block: Block) -> Block:
        match block:
            case Paragraph() | Heading():
                return replace(block, text=self.text(block.text))
            case Bullets():
                return replace(block, items=list(map(self.text, block.items)))
        return replace(block, caption=self.text(block.caption))

    def _resolved(self, kind: str, keys: Sequence[str]) -> str:
        if kind == "ref":
            return self._labels[keys[0]]
        works = [_works()[key] if kind == "cite" else Reference(where=key) for key in keys]
        self.references += [work for work in works if work not in self.references]
        numbers = sorted(self.references.index(work) + 1 for work in works)
        return f"[{f',{TIE}'.join(map(str, numbers))}]"


@cache
def _works() -> dict[str, Reference]:
    listed = tomllib.loads(Path(__file__).with_name("references.toml").read_text("utf-8"))
    return {key: Reference(**fields) for key, fields in listed.items()}
