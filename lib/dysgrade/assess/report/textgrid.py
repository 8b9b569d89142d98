"""Praat TextGrids, in the long text format."""

import re
from collections.abc import Iterable, Mapping, Sequence

Interval = tuple[float, float, str]
DECIMALS = 6
LONGEST_NAME = 50  # characters, which take up to four of a file name's 255 bytes each


def textgrid(tiers: Mapping[str, Sequence[Interval]], offset_s: float, seconds: float) -> str:
    """Times are shifted by `offset_s`, so that a part of a file lines up with the whole file."""
    start, end = round(offset_s, DECIMALS), round(offset_s + seconds, DECIMALS)
    domain = [f"xmin = {start}", f"xmax = {end}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *domain]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, labelled) in enumerate(tiers.items(), 1):
        intervals = _without_gaps(labelled, start, end)
        tier = ['class = "IntervalTier"', f"name = {_quoted(name)}", *domain]
        tier.append(f"intervals: size = {len(intervals)}")
        for index, (first, last, label) in enumerate(intervals, 1):
            fields = [f"xmin = {first}", f"xmax = {last}", f"text = {_quoted(label)}"]
            tier += [f"intervals [{index}]:", *_indented(fields)]
        lines += _indented([f"item [{number}]:", *_indented(tier)])
    return "\n".join(lines) + "\n"


def file_names(recordings: Iterable[str]) -> list[str]:
    """One for each recording's ID: valid, and distinct, on any file system."""
    names: dict[str, str] = {}
    for recording in recordings:
        stem = name = re.sub(r"[^\w.+-]+", "_", recording)[-LONGEST_NAME:].strip("._+-") or "_"
        copy = 1
        while name.casefold() in names:
            name = f"{stem}_{(copy := copy + 1)}"
        names[name.casefold()] = f"{name}.TextGrid"
    return list(names.values())


def _without_gaps(labelled: Sequence[Interval], start: float, end: float) -> list[Interval]:
    intervals, reached = [], start
    for first, last, label in labelled:
        for edge, text in ((first, ""), (last, label)):
            if (time := min(round(start + edge, DECIMALS), end)) > reached:
                intervals.append((reached, time, text))
                reached = time
    return [*intervals, (reached, end, "")] if reached < end else intervals


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
