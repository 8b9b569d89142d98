"""Measure clips without any store, through the functions that the stages map over a corpus."""

from collections.abc import Sequence
from dataclasses import replace

from dysgrade.audio.clip import Clip, Row
from dysgrade.features.feature_set import FeatureSet


class Measurements:
    """Computes a feature set, and its inputs, the first time that it is asked for."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips = clips
        self._done: list[tuple[FeatureSet, list[Row]]] = []

    def __call__(self, feature_set: FeatureSet, columns: Sequence[str] | None = None) -> list[Row]:
        """Rows hold every column, whichever are asked for."""
        if not self._clips:
            return []
        for finished, rows in self._done:
            if finished == feature_set:
                return rows
        inputs = {needed.name: self(needed) for needed in feature_set.inputs}
        rows = feature_set.measure(
            replace(clip, known={name: known[index] for name, known in inputs.items()})
            for index, clip in enumerate(self._clips)
        )
        self._done.append((feature_set, rows))
        return rows
