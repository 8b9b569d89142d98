"""Prediction tables with no model behind them."""

import numpy as np
import pandas as pd


def random_table(seed, speakers=20, classes=4, most_recordings=1, repeats=1, noise=1.0):
    """One level's rows. The probabilities are rounded, so that they tie."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, most_recordings + 1, speakers)
    speaker_of = np.tile(np.repeat(np.arange(speakers), counts), repeats)
    truth = speaker_of % classes
    true_score = 20 * truth + rng.uniform(0, 20, speakers)[speaker_of]
    guess = truth + rng.normal(0, noise, len(speaker_of))
    likelihood = np.exp(-np.abs(guess[:, None] - np.arange(classes)))
    probabilities = (likelihood / likelihood.sum(axis=1, keepdims=True)).round(2)
    return pd.DataFrame(
        {
            "level": "speaker" if most_recordings == 1 else "utterance",
            "repeat": np.repeat(np.arange(repeats), counts.sum()),
            "fold": speaker_of % 5,
            "speaker": [f"S{index:02}" for index in speaker_of],
            "recording": "",
            "truth": truth,
            "decision": probabilities.argmax(axis=1),
            **{f"p{k}": probabilities[:, k] for k in range(classes)},
            "score": 20 * guess + 10,
            "true_score": true_score,
            "score_low": 20 * guess - 15,
            "score_high": 20 * guess + 35,
        }
    )


def from_confusion(matrix):
    """One confident speaker for each count of a (truth, decision) matrix."""
    matrix = np.array(matrix)
    truth, decision = (np.repeat(axis.ravel(), matrix.ravel()) for axis in np.indices(matrix.shape))
    return pd.DataFrame(
        {
            "level": "speaker",
            "repeat": 0,
            "speaker": [f"S{index:03}" for index in range(len(truth))],
            "truth": truth,
            "decision": decision,
            **{f"p{k}": (decision == k).astype(float) for k in range(len(matrix))},
            "score": decision,
            "true_score": truth,
        }
    )
