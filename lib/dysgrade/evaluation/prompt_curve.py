"""How the error of a speaker's score falls with the number of prompts."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from dysgrade.evaluation.predictions import row_columns

COUNTS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200, 500)
DRAWS = 200


def prompt_curve(
    predictions: pd.DataFrame,
    prompts: pd.Series,
    decide: Mapping[int, Callable[[np.ndarray], np.ndarray]],
    seed: int,
) -> pd.DataFrame:
    """Average the held-out scores of randomly drawn prompts, in the first repeat.

    The curve ends at the median speaker's number of prompts. A speaker with fewer gives all.
    """
    first = predictions[predictions["repeat"] == 0]
    first = first.assign(speaker=first.groupby(row_columns(first)).ngroup())  # a visit is its own
    speakers = first[first.level == "speaker"].set_index("speaker")
    utterances = first[first.level == "utterance"]
    by_prompt = utterances.groupby(["speaker", utterances.recording.map(prompts)]).score.mean()
    most = by_prompt.groupby("speaker").size().median()
    counts = np.array([count for count in COUNTS if count <= most])
    rng, errors, hits = np.random.default_rng(seed), [], []
    for speaker, scores in by_prompt.groupby("speaker"):
        own, used = speakers.loc[speaker], np.minimum(counts, len(scores))
        shuffled = rng.permuted(np.tile(scores, (DRAWS, 1)), axis=1)
        means = shuffled.cumsum(axis=1)[:, used - 1] / used
        errors.append(np.abs(means - own.true_score).mean(axis=0))
        hits.append((decide[own.fold](means) == own.truth).mean(axis=0))
    return pd.DataFrame(
        {"prompts": counts, "score_mae": np.mean(errors, axis=0), "accuracy": np.mean(hits, axis=0)}
    )
