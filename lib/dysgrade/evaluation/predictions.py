"""The prediction table that every model and baseline yields.

Columns: level ("speaker" or "utterance"), repeat, fold, speaker, recording, truth, decision,
p0 ... pK, score and true_score, then score_low and score_high where a model gives an interval.
`truth` and `decision` index the run's classes. `score` rises with `true_score`, whichever way the
classes run, and a speaker's `true_score` is the cohort's in every model's table.

In a study with visits, `visit` follows `speaker`, which is the person. The level "speaker" then has
a row for each visit, with a person's earlier visits first.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dysgrade.corpora.dataset import Dataset
from dysgrade.evaluation.folds import Partition, permutations

ROUNDING = 1e-9


@dataclass(frozen=True)
class Cohort:
    """The labelled speakers, in the order that partitions use, and their recordings."""

    classes: tuple[str, ...]
    speakers: np.ndarray
    truth: np.ndarray  # each speaker's class index
    scores: np.ndarray  # each speaker's listener score, or class index if any speaker has none
    recordings: np.ndarray
    speaker_of: np.ndarray  # each recording's index into `speakers`
    recording_scores: np.ndarray  # a recording's own rating, or else its speaker's score
    # Where each of `speakers` is a visit: its person and its name.
    people: np.ndarray | None = None
    visits: np.ndarray | None = None

    @property
    def person_of(self) -> np.ndarray:
        """For each of `speakers`, their person's number from 0."""
        return pd.factorize(self.speakers if self.people is None else self.people)[0]

    @property
    def names(self) -> dict[str, np.ndarray]:
        """The columns that name each of `speakers` in a table."""
        if self.people is None or self.visits is None:
            return {"speaker": self.speakers}
        return {"speaker": self.people, "visit": self.visits}

    def rows_of(self, table: pd.DataFrame) -> np.ndarray:
        """For each row of a prediction table, its index into `speakers`."""
        own = pd.MultiIndex.from_frame(pd.DataFrame(self.names))
        return own.get_indexer(pd.MultiIndex.from_frame(table[list(self.names)]))

    def relabelled(self, order: np.ndarray) -> Cohort:
        """Each speaker takes the labels of the speaker that `order` names."""
        scores = self.scores[order]
        return replace(
            self, truth=self.truth[order], scores=scores, recording_scores=scores[self.speaker_of]
        )

    def shuffled(self, partition: Partition, seed: int) -> Cohort:
        """The cohort with labels that nothing should predict better than chance."""
        return self.relabelled(permutations(partition, 1, seed)[0])

    def speaker_means(self, values: np.ndarray) -> np.ndarray:
        """Average per-recording values, skipping the undefined."""
        return pd.DataFrame(values, dtype=float).groupby(self.speaker_of).mean().to_numpy()


def cohort_of(dataset: Dataset) -> Cohort:
    """The dataset's graded speakers and their recordings."""
    speakers, recordings = dataset.graded, dataset.recordings[dataset.graded_rows]
    speaker_of = speakers.index.get_indexer(pd.Index(recordings.speaker))
    scores = (speakers.score if dataset.has_scores else speakers["rank"]).to_numpy(float)
    rated = recordings.score.notna().to_numpy() & dataset.has_scores
    return Cohort(
        classes=dataset.classes,
        speakers=speakers.index.to_numpy(object),
        truth=speakers["rank"].to_numpy(),
        scores=scores,
        recordings=recordings.recording.to_numpy(object),
        speaker_of=speaker_of,
        recording_scores=np.where(rated, recordings.score, scores[speaker_of]),
        people=speakers.person.to_numpy(object) if dataset.has_visits else None,
        visits=speakers.visit.to_numpy(object) if dataset.has_visits else None,
    )


def row_columns(table: pd.DataFrame) -> list[str]:
    """The columns of a result table that say whose row it is."""
    return ["speaker", "visit"] if "visit" in table else ["speaker"]


def probability_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table if column[0] == "p" and column[1:].isdigit()]


def expected_rank(probabilities: np.ndarray) -> np.ndarray:
    return probabilities @ np.arange(probabilities.shape[-1])


def direction(truth: np.ndarray, scores: np.ndarray) -> int:
    """1 where scores rise with the class index, -1 where they fall, and 0 where neither shows."""
    if len(np.unique(truth)) < 2 or len(np.unique(scores)) < 2:
        return 0
    return int(np.sign(np.corrcoef(truth, scores)[0, 1].round(9)))


def falling_folds(cohort: Cohort, partition: Partition) -> np.ndarray:
    """For each part, whether scores fall with the class among the speakers outside it."""
    outside = partition.part != np.array(partition.parts)[:, None]
    centred = [
        outside * (x - (outside @ x / outside.sum(axis=1).clip(1))[:, None])
        for x in (cohort.truth, cohort.scores)
    ]
    return (centred[0] * centred[1]).sum(axis=1) < -ROUNDING


def class_scores(
    cohort: Cohort, partition: Partition, speakers: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """The expected class index, counted from the end of the classes that has the low scores.

    Row i is a held-out prediction for `speakers[i]`, whose own fold has no say in the direction.
    """
    rank, falling = expected_rank(probabilities), falling_folds(cohort, partition)
    return np.where(falling[partition.part[speakers]], len(cohort.classes) - 1 - rank, rank)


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

    The decision defaults to the most probable class, and `score` to `class_scores`.
    """
    by_speaker = level == "speaker"
    speaker = rows if by_speaker else cohort.speaker_of[rows]
    return pd.DataFrame(
        {
            "level": level,
            "repeat": partition.repeat,
            "fold": partition.part[speaker],
            **{column: names[speaker] for column, names in cohort.names.items()},
            "recording": "" if by_speaker else cohort.recordings[rows],
            "truth": cohort.truth[speaker],
            "decision": probabilities.argmax(axis=1) if decision is None else decision,
            **{f"p{k}": column for k, column in enumerate(probabilities.T)},
            "score": class_scores(cohort, partition, speaker, probabilities),
            "true_score": (cohort.scores if by_speaker else cohort.recording_scores)[rows],
            **scores,
        }
    )


def majority_vote(probabilities: np.ndarray) -> int:
    """The class that most recordings favour. A tie goes to the larger summed probability."""
    votes = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
    return int(np.where(votes == votes.max(), probabilities.sum(axis=0), -1).argmax())


def with_speaker_rows(
    utterances: pd.DataFrame, cohort: Cohort, rule: str = "median"
) -> pd.DataFrame:
    """Add one row per speaker: mean probabilities, and the floored "median" or "majority"."""
    columns = probability_columns(utterances)
    numbered = utterances.assign(row=cohort.rows_of(utterances))
    groups = numbered.groupby(["repeat", "fold", "row", *cohort.names, "truth"])
    speakers = groups[[*columns, "score"]].mean()
    if rule == "median":
        speakers["decision"] = np.floor(groups["decision"].median()).astype(int)
    else:
        speakers["decision"] = [majority_vote(own.to_numpy()) for _, own in groups[columns]]
    speakers = speakers.reset_index().assign(level="speaker", recording="")
    speakers["true_score"] = cohort.scores[speakers["row"]]
    return pd.concat([speakers, utterances], ignore_index=True)[utterances.columns]
