"""How far speech lies from what a model was trained on, one block of columns at a time."""

from collections.abc import Collection
from typing import Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from dysgrade.models.dysgrade.ranges import FEWEST_SPEAKERS
from dysgrade.models.solvers.scaling import Scaler
from dysgrade.studies.section import Section

LARGEST_Z = 10.0  # so that one column that barely varied in training cannot decide
MOST_COLUMNS = 512  # an even sample of a block's thousands measures the distance as well
FOLDS = 10


class TrainingRegion(Section):
    """A distance is the root mean square of a row's defined, standardised values."""

    columns: list[str]
    mean: list[float]
    scale: list[PositiveFloat]
    # The median and the 95th percentile among training rows, each with its speaker left out.
    typical: NonNegativeFloat
    high: NonNegativeFloat

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not len(self.columns) == len(self.mean) == len(self.scale):
            raise ValueError("columns, mean and scale differ in length")
        return self

    def distances(self, features: pd.DataFrame) -> np.ndarray:
        x = features.reindex(columns=self.columns).to_numpy(float)
        return _distances(Scaler(np.array(self.mean), np.array(self.scale)), x)


def block_of(column: str) -> str:
    return column.partition(":")[0]


def fit_regions(
    features: pd.DataFrame, speaker_of: np.ndarray, blocks: Collection[str]
) -> dict[str, TrainingRegion]:
    """`speaker_of` is the speaker of each row. No label is used."""
    known = features.loc[:, features.notna().groupby(speaker_of).any().sum() >= FEWEST_SPEAKERS]
    regions = {}
    for block in sorted(blocks):
        if columns := [column for column in known.columns if block_of(column) == block]:
            step = -(-len(columns) // MOST_COLUMNS)
            regions[block] = _fit(known[columns[::step]], speaker_of % FOLDS)
    return regions


def _fit(features: pd.DataFrame, fold: np.ndarray) -> TrainingRegion:
    x = features.to_numpy(float)
    held_out = [_distances(Scaler.fit(x[fold != k]), x[fold == k]) for k in np.unique(fold)]
    typical, high = np.nanpercentile(np.concatenate(held_out), [50, 95])
    scaler = Scaler.fit(x)
    return TrainingRegion(
        columns=features.columns.tolist(),
        mean=scaler.mean.tolist(),
        scale=scaler.scale.tolist(),
        typical=typical,
        high=high,
    )


def _distances(scaler: Scaler, x: np.ndarray) -> np.ndarray:
    squares = np.square(scaler(x).clip(-LARGEST_Z, LARGEST_Z)).sum(axis=1)
    with np.errstate(invalid="ignore"):  # a row with no defined value has no distance
        return np.sqrt(squares / (~np.isnan(x)).sum(axis=1))
