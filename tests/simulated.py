"""Cohorts and feature tables with a known signal."""

import numpy as np

from dysgrade.evaluation.predictions import Cohort


def simulated_cohort(sizes, recordings=1, rng=None):
    """With `rng`, speakers have scores near their class index, and so has each recording."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    speaker_of = np.repeat(np.arange(len(truth)), recordings)
    scores = truth + (rng.uniform(-0.45, 0.45, len(truth)) if rng else 0.0)
    return Cohort(
        classes=tuple(f"class {k}" for k in range(len(sizes))),
        speakers=np.array([f"{s:03}" for s in range(len(truth))], dtype=object),
        truth=truth,
        scores=scores,
        recordings=np.array([f"r{r}" for r in range(len(speaker_of))], dtype=object),
        speaker_of=speaker_of,
        recording_scores=scores[speaker_of] + (rng.normal(0, 0.3, len(speaker_of)) if rng else 0.0),
    )


def noisy_features(target, width, rng, noise=1.0):
    return target[:, None] * rng.normal(size=width) + rng.normal(0, noise, (len(target), width))
