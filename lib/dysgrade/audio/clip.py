"""What a measure receives and returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

SAMPLE_RATE = 16_000  # Hz

# One recording's values: numbers, strings, and arrays whose first axis may vary in length.
Row = dict[str, Any]


@dataclass(frozen=True)
class Clip:
    audio: np.ndarray  # mono float32 at SAMPLE_RATE
    text: str = ""
    task: str = ""
    known: Mapping[str, Row] = field(default_factory=dict)  # the measure's inputs, by name
    bit_rate: int | None = None  # bits a second, if the recording was compressed with loss

    def part(self, start: int, end: int) -> Clip:
        """These samples as a recording of their own, of which nothing is known yet."""
        return replace(self, audio=self.audio[start:end], known={})

    def span(self, margin: str = "tight") -> np.ndarray:
        """The speech found by the `speech` measure, with its "tight" or "wide" margin."""
        speech = self.known["speech"]
        return self.audio[speech[f"{margin}_start"] : speech[f"{margin}_end"]]
