"""Degraded copies of some recordings, beside their originals, as rows of a design matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from dysgrade.features.feature_set import FeatureSet

CONDITIONS = FeatureSet("conditions", 4, "dysgrade.audio.conditions.measuring.conditions")


@dataclass(frozen=True)
class Copies:
    """All have the same rows: one for each copy, or for each speaker under each condition."""

    speakers: np.ndarray
    conditions: np.ndarray
    clean: pd.DataFrame
    degraded: pd.DataFrame

    def under(self, condition: str) -> Self:
        rows = self.conditions == condition
        return type(self)(*(each[rows] for each in vars(self).values()))
