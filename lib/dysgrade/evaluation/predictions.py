"""The prediction table that every model and baseline yields.

Columns: level ("speaker" or "utterance"), repeat, fold, speaker, recording, truth, decision,
p0 ... pK, score and true_score, then score_low and score_high where a model gives an interval.
`truth` and `decision` index the run's classes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition


@dataclass(frozen=True)
class Cohort:
    """The labelled speakers, in the order that partitions use, and their recordings."""

    classes: tuple[str, ...]
    speakers: np.ndarray
    truth: np.ndarray  # each speaker's class index
    scores: np.ndarray  # each speaker's listener score, or class index if any speaker has none
    recordings: np.ndarray
    owner: np.ndarray  # each recording's index into `speakers`
    recording_scores: np.ndarray  # a recording's own rating, or else its speaker's score

    def speaker_means(self, values: np.ndarray) -> np.ndarray:
        """Average per-recording values, skipping the undefined."""
        return pd.DataFrame(values, dtype=float).groupby(self.owner).mean().to_numpy()


def probability_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table if column[0] == "p" and column[1:].isdigit()]


def expected_rank(probabilities: np.ndarray) -> np.ndarray:
    return probabilities @ np.arange(probabilities.shape[-1])


def prediction_table(
    cohort: Cohort,
    partition: Partition,
    level: str,
    rows: np.ndarray,
    probabilities: np.ndarray,
    decision: np.ndarray | None = None,
    **scores: np.ndarray,
) -> pd.DataFrame:
    """Predictions for `rows`, which index the cohort's speakers or recordings as `level` says.

    The decision defaults to the most probable class, and `score` to the expected class index.
    """
    by_speaker = level == "speaker"
    speaker = rows if by_speaker else cohort.owner[rows]
    return pd.DataFrame(
        {
            "level": level,
            "repeat": partition.repeat,
            "fold": partition.part[speaker],
            "speaker": cohort.speakers[speaker],
            "recording": "" if by_speaker else cohort.recordings[rows],
            "truth": cohort.truth[speaker],
            "decision": probabilities.argmax(axis=1) if decision is None else decision,
            **{f"p{k}": column for k, column in enumerate(probabilities.T)},
            "score": expected_rank(probabilities),
            "true_score": (cohort.scores if by_speaker else cohort.recording_scores)[rows],
            **scores,
        }
    )


def with_speaker_rows(utterances: pd.DataFrame, rule: str = "median") -> pd.DataFrame:
    """Add one row per speaker: mean probabilities, and the "median" or "majority" decision.

    The median is floored. A tied majority goes to the larger summed probability.
    """
    columns = probability_columns(utterances)
    groups = utterances.groupby(["repeat", "fold", "speaker", "truth"])
    speakers = groups[[*columns, "score", "true_score"]].mean()
    if rule == "median":
        speakers["decision"] = np.floor(groups["decision"].median()).astype(int)
    else:
        votes = np.array([np.bincount(d, minlength=len(columns)) for _, d in groups["decision"]])
        leading = votes == votes.max(axis=1, keepdims=True)
        speakers["decision"] = np.where(leading, speakers[columns], -1).argmax(axis=1)
    speakers = speakers.reset_index().assign(level="speaker", recording="")
    return pd.concat([speakers, utterances], ignore_index=True)[utterances.columns]
