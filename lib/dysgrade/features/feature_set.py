"""A measure with its settings and inputs: what a stage maps over a corpus."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np

from dysgrade.audio.clip import Clip, Row


@dataclass(frozen=True)
class FeatureSet:
    name: str
    stage: int  # that computes it
    function: str  # named, not imported, so that a finished run loads no heavy library
    settings: Mapping[str, Any] = field(default_factory=dict)
    unkeyed: Mapping[str, Any] = field(default_factory=dict)  # arguments that change no value
    inputs: tuple[FeatureSet, ...] = ()
    input_columns: tuple[str, ...] | None = None  # all of them, unless named
    reads_audio: bool = True
    reads_text: bool = False
    batched: bool = False  # takes all of a speaker's clips at once
    releases_gil: bool = False
    uses_torch: bool = False

    def measure(self, clips: Iterable[Clip]) -> list[Row]:
        """A row for each of one speaker's clips."""
        function, arguments = resolve_name(self.function), {**self.settings, **self.unkeyed}
        if self.batched:
            return function(clips, **arguments)
        return [function(clip, **arguments) for clip in clips]


# Gives a feature set's rows, one per recording, with at least the named columns.
Reader = Callable[[FeatureSet, Sequence[str] | None], list[Row]]


def matrix(read: Reader, feature_set: FeatureSet, column: str) -> np.ndarray:
    """One column of vectors, as a row per recording."""
    return np.stack([row[column] for row in read(feature_set, [column])])
