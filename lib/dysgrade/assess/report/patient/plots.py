"""The geometry of the first page's drawings, in percent. The template draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite

import numpy as np

from dysgrade.assess.records import DOWN, NOT_COMPARABLE, UP, Grade
from dysgrade.assess.report.drawing import clipped, ticks
from dysgrade.assess.report.patient.readings import Reading
from dysgrade.assess.report.patient.sentences import day_of
from dysgrade.assess.scale import Scale
from dysgrade.corpora.records import Visit
from dysgrade.features.catalogue import SHOWN

MOST_PLOTS = 4
EDGE = 6.0  # % of a plot's width, before the first visit and after the last
LABEL_GAP, LONGEST_LABEL = 42.0, 10  # % of the width, and characters
IN_RANGE = (30.0, 70.0)  # where a range lies on its gauge, so that all rows line up


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    state: str  # "steady", "changed", "better", "worse" or "apart": not comparable


@dataclass(frozen=True)
class Plot:
    """One measure over the visits, against the error band about the first."""

    reading: Reading
    points: list[Point]
    bands: list[tuple[float, float, float, float]]  # left, right, top and bottom
    levels: list[tuple[float, str]]
    labels: list[tuple[float, str]]


@dataclass(frozen=True)
class Gauge:
    """A value against its range."""

    start: float
    end: float
    at: float


@dataclass(frozen=True)
class Ruler:
    """A score and its interval on the scale's classes."""

    zones: list[tuple[float, float, str]]
    marks: tuple[float, ...]  # the interval's low end, the score and the high end
    ticks: list[tuple[float, str]]


def plots_of(readings: Sequence[Reading], visits: Sequence[Visit]) -> list[Plot]:
    """Of the score and of one measure for each subsystem. Changed or impaired ones go first."""

    def changed(reading: Reading) -> bool:
        return any(change.verdict in (UP, DOWN) for change in reading.changes)

    drawable = [r for r in readings if sum(map(isfinite, r.series)) > 1]
    seen: set[str] = set()
    ranks = {}
    for reading in sorted(drawable, key=lambda r: (not changed(r), not r.worrying)):
        bandless = all(change.reason for change in reading.changes)
        ranks[reading.key] = (bandless, bool(reading.subsystem), reading.subsystem in seen)
        seen.add(reading.subsystem)
    chosen = sorted(ranks, key=ranks.__getitem__)[:MOST_PLOTS]
    return [_plot(reading, visits) for reading in drawable if reading.key in chosen]


def gauge_of(reading: Reading) -> Gauge | None:
    """None without a value or a range. A cut-off's open side runs to the gauge's end."""
    if not reading.reference or not isfinite(reading.value):
        return None
    low, high = reading.reference.low, reading.reference.high
    start, end = (
        at if isfinite(x) else edge
        for x, at, edge in zip((low, high), IN_RANGE, (0, 100), strict=True)
    )
    if not isfinite(high - low):  # a cut-off has no width of its own to draw by
        low, high = (low, low + abs(low) / 2) if isfinite(low) else (high - abs(high) / 2, high)
    at = IN_RANGE[0] + (IN_RANGE[1] - IN_RANGE[0]) * (reading.value - low) / (high - low or 1e-9)
    return Gauge(start, end, round(min(98, max(2, at)), 1))


def ruler_of(grade: Grade, scale: Scale) -> Ruler:
    """An end of the scale that is not known lies an interval's width beyond all that is drawn."""
    marks = [scale.shown(x) for x in (grade.low, grade.score, grade.high)]
    known, width = [*marks, *scale.limits], grade.high - grade.low
    low = scale.low if isfinite(scale.low) else min(known) - width
    high = scale.high if isfinite(scale.high) else max(known) + width
    place = _axis(low, high)
    edges = [low, *(scale.shown(limit) for limit in scale.limits), high]
    zones = zip(pairwise(map(place, edges)), scale.classes, strict=False)
    return Ruler(
        [(start, end, name) for (start, end), name in zones if end > start],
        tuple(map(place, marks)),
        [(place(value), f"{value:g}") for value in ticks(low, high, 8)],
    )


def _plot(reading: Reading, visits: Sequence[Visit]) -> Plot:
    shown = SHOWN.get(reading.key)
    scale = Scale(shown.lowest, shown.highest) if shown else reading.scale
    changes = [reading.change(0, later) for later in range(len(visits))]
    limits = {
        later: (scale.shown(change.low), scale.shown(change.high))
        for later, change in enumerate(changes)
        if change and change.verdict != NOT_COMPARABLE
    }
    values = {n: scale.shown(value) for n, value in enumerate(reading.series) if isfinite(value)}
    every = [*values.values(), *(limit for ends in limits.values() for limit in ends)]
    margin = 0.12 * (max(every) - min(every)) or 1.0
    bottom, top = min(every) - margin, max(every) + margin
    y, xs = _axis(top, bottom), _positions(visits)

    def state(n: int) -> str:
        if not (change := changes[n]):
            return "steady"
        if n not in limits:
            return "apart"
        return reading.trend(change) or ("changed" if change.verdict in (UP, DOWN) else "steady")

    edges = [0.0, 0.0, *((a + b) / 2 for a, b in pairwise(xs[1:])), 100.0]
    return Plot(
        reading,
        [Point(xs[n], y(value), state(n)) for n, value in values.items()],
        [(edges[n], edges[n + 1], y(high), y(low)) for n, (low, high) in limits.items()],
        [(y(value), f"{value:g}") for value in ticks(scale.shown(bottom), scale.shown(top), 5)],
        _labels(xs, visits),
    )


def _positions(visits: Sequence[Visit]) -> list[float]:
    """By date where each visit has one, and else evenly."""
    days = [day_of(visit).toordinal() for visit in visits if visit.date]
    times = days if len(days) == len(visits) and days[-1] > days[0] else range(len(visits))
    return list(np.interp(times, (times[0], times[-1]), (EDGE, 100 - EDGE)).round(1).tolist())


def _labels(xs: Sequence[float], visits: Sequence[Visit]) -> list[tuple[float, str]]:
    """The first and the last visit, and one between them where there is room."""
    names = [visit.date or clipped(visit.name, LONGEST_LABEL, 3) for visit in visits]
    roomy = [n for n, x in enumerate(xs) if min(x - xs[0], xs[-1] - x) >= LABEL_GAP]
    short = max(map(len, names)) < LONGEST_LABEL
    return [(xs[n], names[n]) for n in (0, *roomy[:short], -1)]


def _axis(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(100 * (value - start) / (end - start), 1)
