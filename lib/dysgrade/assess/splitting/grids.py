"""A visit's TextGrid: written for correcting in Praat, and read back."""

from collections.abc import Sequence
from pathlib import Path

import parselmouth
from parselmouth.praat import call

from dysgrade.assess.report.textgrid import Interval, textgrid
from dysgrade.assess.splitting.protocol import Item, item_of, key_of
from dysgrade.assess.splitting.records import EARLIER, Mark, clock
from dysgrade.errors import UserError

ITEMS, NOTES, SOURCE = "items", "notes", "source"
LARGEST_BYTES = 20_000_000

Tiers = dict[str, list[Interval]]


def grid_of(marks: Sequence[Mark], source: str, start: float, seconds: float) -> str:
    """The text of a TextGrid. Marks are in the file's time, and the visit begins at `start`."""

    def note(mark: Mark) -> str:
        return f"{EARLIER} at {mark.item.label}" if mark.note == EARLIER else mark.note

    tiers: Tiers = {
        ITEMS: [(m.start - start, m.end - start, m.item.label) for m in marks if m.note != EARLIER],
        NOTES: [(m.start - start, m.end - start, note(m)) for m in marks if m.note],
        SOURCE: [(0, seconds, source)],
    }
    return textgrid(tiers, start, seconds)


def read_tiers(path: Path) -> Tiers:
    """The labelled intervals of each tier, from any form in which Praat saves a TextGrid."""
    try:
        grid = parselmouth.read(str(path)) if path.stat().st_size <= LARGEST_BYTES else None
    except parselmouth.PraatError:
        grid = None
    if not isinstance(grid, parselmouth.TextGrid):
        raise UserError(f"Praat cannot read {path} as a TextGrid. Mend it, or move it away.")
    tiers: Tiers = {}
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            name = call(grid, "Get tier name", tier).strip().lower()
            tiers.setdefault(name, _labelled(grid, tier))
    if ITEMS not in tiers:
        raise UserError(
            f"{path} has no interval tier '{ITEMS}'. Give that name to the tier with the "
            "protocol's items, or give another --out."
        )
    return tiers


def source_of(tiers: Tiers) -> str:
    """What the TextGrid was made from, or "" if it does not say."""
    return " ".join(label for _, _, label in tiers.get(SOURCE, []))


def marks_in(tiers: Tiers, items: Sequence[Item], path: Path) -> list[Mark]:
    """A mark for each labelled interval. A label is an item, or the number of its line."""
    lines = {(str(item.line), ""): item for item in items}
    notes = {(start, end): note for start, end, note in tiers.get(NOTES, []) if EARLIER not in note}
    unclaimed, marks = list(items), []
    for start, end, label in tiers[ITEMS]:
        try:
            key = key_of(item_of(label))
        except ValueError:
            key = ("", "")
        named = (item for item in (*unclaimed, *items) if key_of(item) == key)
        if not (item := next(named, lines.get(key))):
            raise UserError(
                f"{path}, at {clock(start)}: '{label[:60]}' is no item of the protocol. Write an "
                "item or the number of its line, or leave the interval empty."
            )
        unclaimed = [other for other in unclaimed if other is not item]
        marks.append(Mark(item, start, end, notes.get((start, end), "")))
    return marks


def _labelled(grid: parselmouth.TextGrid, tier: int) -> list[Interval]:
    return [
        (
            call(grid, "Get start time of interval", tier, i),
            call(grid, "Get end time of interval", tier, i),
            label,
        )
        for i in range(1, call(grid, "Get number of intervals", tier) + 1)
        if (label := call(grid, "Get label of interval", tier, i).strip())
    ]
