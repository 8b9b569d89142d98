"""Standardisation that leaves undefined values out of its statistics."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaler:
    mean: np.ndarray
    scale: np.ndarray  # 1 for a constant column

    @classmethod
    def fit(cls, x: np.ndarray) -> Scaler:
        defined = ~np.isnan(x)
        counts = np.maximum(defined.sum(axis=0), 1)
        mean = x.sum(axis=0, where=defined, dtype=float) / counts
        centred = np.subtract(x, mean, where=defined, out=np.zeros(x.shape))
        return cls.of(mean, np.einsum("ij,ij->j", centred, centred) / counts)

    @classmethod
    def of(cls, mean: np.ndarray, variance: np.ndarray) -> Scaler:
        deviation = np.sqrt(variance)
        return cls(mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, 1.0))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """An undefined value becomes the training mean."""
        z = x - self.mean
        z /= self.scale
        z[np.isnan(z)] = 0
        return z
