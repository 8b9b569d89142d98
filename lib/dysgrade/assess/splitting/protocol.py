"""A protocol: what a visit asks for, one item to a line."""

import re
from dataclasses import dataclass
from pathlib import Path

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.sheets.cells import task_named
from dysgrade.corpora.sheets.tables import read_text
from dysgrade.corpora.user.drafts.name_words import TASK_SPELLING
from dysgrade.errors import UserError
from dysgrade.studies.settings import TASKS

MOST_ITEMS, MOST_CHARACTERS = 2_000, 30_000
MARKER = re.compile(
    r"(?:\(?\d{1,4}[.):]\s+|\(?\d{1,4}[.)](?=[^\d\s])|\d{1,4}\t|[-*•\u2013]\s)\s*(?=\S)"
)
BARE_NUMBER = re.compile(r"(\d+)\s+(?:[-\u2013]\s+)?(?=\S)")


@dataclass(frozen=True)
class Item:
    line: int
    text: str = ""  # a word, a sentence or a passage,
    task: str = ""  # or one of settings.TASKS

    @property
    def label(self) -> str:
        return self.text or f"[{self.task}]"


def read_protocol(path: Path) -> tuple[Item, ...]:
    """The items in order, without blank lines, `#` comments, numbering and bullets."""
    lines = {n: line.strip() for n, line in enumerate(read_text(path).split("\n"), 1)}
    lines = {n: line for n, line in lines.items() if line and not re.match(r"#(?!\d)", line)}
    if len(lines) > MOST_ITEMS or sum(map(len, lines.values())) > MOST_CHARACTERS:
        raise UserError(
            f"{path} is too long for a protocol, which may have {MOST_ITEMS:,} items and "
            f"{MOST_CHARACTERS:,} characters."
        )
    # "3 blind mice" keeps its number, unless all the lines count up.
    numbers = [int(found[1]) for line in lines.values() if (found := BARE_NUMBER.match(line))]
    counted = len(lines) > 1 and numbers == list(range(1, len(lines) + 1))
    marker = BARE_NUMBER if counted else MARKER
    items = []
    for number, line in lines.items():
        try:
            items.append(
                item_of(line[found.end() :] if (found := marker.match(line)) else line, number)
            )
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    if not items:
        raise UserError(f"{path} has no items. Write one to a line, such as [a] or a sentence.")
    return tuple(items)


def item_of(written: str, line: int = 0) -> Item:
    """The item that a line stands for, or a ValueError that says how to write it."""
    text = " ".join(written.split())
    if bracketed := re.fullmatch(r"\[([^\[\]]*)\][.,;]?|/([^/]*)/", text):
        name = _bare(bracketed[1] or bracketed[2] or "").replace(
            "\N{MODIFIER LETTER TRIANGULAR COLON}", ""
        )
        name = name.replace("\N{LATIN SMALL LETTER ALPHA}", "a")
        spelled = re.fullmatch(TASK_SPELLING, name)
        if task := task_named(name) or (spelled and spelled.lastgroup):
            return Item(line, task=task)
        raise ValueError(f"{text} is no task. The tasks are {' '.join(f'[{t}]' for t in TASKS)}.")
    if re.search(r"[\[\]]", text):
        raise ValueError(
            "a task stands alone on its line, as [a]. To ask for it twice, write it twice."
        )
    if (
        not _bare(text)
        or text.startswith("{\\rtf")
        or not text.replace("\N{SOFT HYPHEN}", "").isprintable()
    ):
        raise ValueError(
            "this is neither a task nor words to say. Save the protocol as plain text."
        )
    return Item(line, text=text)


def key_of(item: Item) -> tuple[str, str]:
    """Equal for items that differ only in letter case, spacing and punctuation."""
    return _bare(item.text), item.task


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", casefolded(text))
