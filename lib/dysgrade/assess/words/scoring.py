"""A word's score, and whether it is marked as poorly said."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dysgrade.assess.words.hearing import Heard

BEST = 10.0


def scores_and_marks(words: Sequence[Heard]) -> tuple[np.ndarray, np.ndarray]:
    """A score from 0 to 10 for each of a take's words, NaN where unheard, and the marks."""
    chances = pd.DataFrame([(word.posterior, word.fit) for word in words], dtype=float)
    scores = BEST * chances.mean(axis=1).to_numpy()
    return scores, scores < BEST / 2
