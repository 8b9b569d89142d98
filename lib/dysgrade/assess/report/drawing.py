"""The geometry of the report's drawings, in percent of their width. The template draws them."""

import base64
import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import floor, isfinite, log10
from typing import Any

import numpy as np
from PIL import Image

from dysgrade.assess.records import Spectrogram, Take

PADDING = 0.04  # of an axis, at each end
PITCH_AXIS_HZ = 500.0
JPEG_QUALITY = 60


def number(value: float) -> str:
    """About three digits, and a dash for an undefined value."""
    if not isfinite(value):
        return "\N{EN DASH}"
    decimals = 0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 10 else 2
    return f"{value:.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def clipped(text: str, most: int, ending: int = 0) -> str:
    """A user's text, cut to the room that a page has for it. Its last `ending` characters stay."""
    if len(text) <= most:
        return text
    return (
        f"{text[: most - ending - 1].rstrip()}\N{HORIZONTAL ELLIPSIS}{text[len(text) - ending :]}"
    )


def size_of_error(value: float) -> str:
    """Two digits, which is all that an error is known to."""
    return f"{float(f'{value:.2g}'):g}"


def ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Round values between two."""
    unit = 10.0 ** floor(log10((high - low) / most))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= most)
    return [round(n * step, 9) for n in range(-floor(-low / step), floor(high / step) + 1)]


def strip(
    ranges: Sequence[Mapping[Any, Any]], marks: Sequence[float], most_ticks: int
) -> dict[str, Any]:
    """Groups' ranges and a speaker's `marks` on one axis. Undefined marks are dropped."""
    marks = [mark for mark in marks if isfinite(mark)]
    values = [*marks, *(row[end] for row in ranges for end in ("low", "high"))]
    margin = PADDING * (max(values) - min(values)) or 1.0
    low, high = min(values) - margin, max(values) + margin

    def place(value: float) -> float:
        return round(100 * (value - low) / (high - low), 1)

    return {
        "bars": [
            {**row, "x": place(row["low"]), "end": place(row["high"]), "at": place(row["mean"])}
            for row in ranges
        ],
        "marks": [place(mark) for mark in marks],
        "ticks": [(place(value), f"{value:g}") for value in ticks(low, high, most_ticks)],
    }


def drawn(take: Take, spectrogram: Spectrogram) -> dict[str, Any]:
    """A take's spectrogram as an image, with its pitch, its speech and its axis of time."""
    picture = io.BytesIO()
    Image.fromarray(255 - spectrogram.darkness[::-1]).save(picture, "JPEG", quality=JPEG_QUALITY)
    first, seconds = spectrogram.start_s, spectrogram.seconds
    offset = take.offset_s

    def place(time: float) -> float:
        return round(min(100, max(0, 100 * (time - first) / seconds)), 1)

    times = ticks(offset + first, offset + first + seconds)
    return {
        "take": take,
        "image": base64.b64encode(picture.getvalue()).decode(),
        "pitch": _path(100 * spectrogram.pitch_s / seconds, spectrogram.pitch_hz),
        "spans": [(place(start), place(end)) for start, end, _ in take.tiers["speech"]],
        "ticks": [(place(time - offset), f"{time:g}") for time in times],
        "seconds": seconds if seconds < take.duration_s else None,
    }


def _path(xs: np.ndarray, hertz: np.ndarray) -> str:
    points = zip(xs, 100 * (1 - hertz / PITCH_AXIS_HZ), strict=True)
    runs = (run for voiced, run in groupby(points, lambda p: isfinite(p[1])) if voiced)
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in run) + "h0" for run in runs)
