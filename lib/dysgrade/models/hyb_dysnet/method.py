"""Hyb-DysNet on a run's features: its folds, its ablations and its final ensemble."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from dysgrade.archive.products import Products
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort, majority_vote, prediction_table
from dysgrade.features.feature_set import FeatureSet, matrix
from dysgrade.features.speech import Speech
from dysgrade.features.voice.speech import VoiceTasks
from dysgrade.models.method import Data, Fit, HeldOut, Method, Skipped
from dysgrade.models.submission import submission
from dysgrade.studies.settings import Study

if TYPE_CHECKING:
    from dysgrade.models.hyb_dysnet.ensemble import Ensemble

WHOLE = Entry("hyb_dysnet", "Hyb-DysNet", place=50)
PARTS = {
    "egemaps": "the eGeMAPS stream",
    "encoder": "the encoder stream",
    "spectral": "the spectral stream",
    "extra": "the extra stream",
    "lightgbm": "the LightGBM voter",
    "logistic": "the logistic voter",
    "xgboost": "the XGBoost voter",
}


@dataclass(frozen=True)
class _Training:
    """The recordings' rows, then one of zeros for each task that a graded speaker lacks.

    The zeros are trained on, as described, but never predicted, so they cast no vote.
    """

    x: np.ndarray
    speaker: np.ndarray  # each row's index into the cohort, or -1
    recordings: int
    cohort: Cohort
    rounds: int
    seed: int

    def fit(self, rows: np.ndarray) -> Ensemble:
        from dysgrade.models.hyb_dysnet.ensemble import fit_ensemble  # slow to import

        labels, classes = self.cohort.truth[self.speaker[rows]], len(self.cohort.classes)
        return fit_ensemble(self.x[rows], labels, classes, self.rounds, self.seed)


class HybDysNet(Method):
    entry = WHOLE
    grades = (VoiceTasks,)
    runs_official_split = True
    fitted_as = "trees"
    speaker_rule = "majority"

    def __init__(self, data: Data) -> None:
        streams = {name: matrix(data.read, *each) for name, each in _streams(data.speech).items()}
        if data.extra_features is not None:
            streams["extra"] = data.extra_features.to_numpy(float)
        if not streams:
            raise Skipped("the study computes none of its streams")
        self._data, self._training = data, _training(data, np.hstack(list(streams.values())))
        self._streams = list(streams)
        self._stream_of_column = np.repeat(self._streams, [x.shape[1] for x in streams.values()])

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return [feature_set for feature_set, _ in _streams(speech).values()]

    @staticmethod
    def repeats(study: Study) -> int:
        return study.folds.costly_repeats

    def fits(self, partition: Partition) -> Iterator[Fit]:
        study, whole = self._data.study, self._training
        ablate = study.hyb_dysnet.ablations and partition.repeat == 0
        versions = {WHOLE: whole}
        for stream in self._streams if ablate and len(self._streams) > 1 else ():
            versions[_without(stream)] = replace(
                whole, x=whole.x[:, self._stream_of_column != stream]
            )
        if partition.is_first:
            shuffled = whole.cohort.shuffled(partition, study.seed)
            versions[WHOLE.permuted()] = replace(whole, cohort=shuffled)
        for fold in partition.tested:
            for entry, training in versions.items():
                yield partial(_fold, entry, training, partition, fold, ablate and entry == WHOLE)

    def final_fit(self, partition: Partition) -> Callable[[], dict[str, bytes]]:
        return partial(_final_files, self._training)

    def finish(self, held_out: Sequence[HeldOut], final: dict[str, bytes]) -> Products:
        kept = {f"{WHOLE.name}/{name}": content for name, content in final.items()}
        if not (speakers := self._data.dataset.challenge_speakers):
            return Products(kept=kept)
        from dysgrade.models.hyb_dysnet.ensemble import Ensemble, vote

        x, speaker = (
            self._training.x[: self._training.recordings],
            self._data.dataset.recordings.speaker,
        )
        votes = vote(Ensemble.from_files(final).voter_probabilities(x))
        decisions = [majority_vote(votes[speaker == one]) for one in speakers]
        return Products(submission(self._data, f"submission_{WHOLE.name}", decisions), kept=kept)


def _streams(speech: Speech) -> dict[str, tuple[FeatureSet, str]]:
    """The feature set and the column of each stream that the study computes."""
    acoustics = speech.acoustics_among("egemaps", "spectral")
    streams = {
        "egemaps": (acoustics.get("egemaps"), "values"),
        "encoder": (speech.states, "last"),
        "spectral": (acoustics.get("spectral"), "values"),
    }
    return {name: (found, column) for name, (found, column) in streams.items() if found}


def _training(data: Data, x: np.ndarray) -> _Training:
    cohort, graded = data.cohort, data.dataset.graded_rows
    tasks = data.dataset.recordings.task[graded]
    absent = tasks.nunique() - tasks.groupby(cohort.speaker_of).nunique().to_numpy()
    speaker = np.full(len(x), -1)
    speaker[graded] = cohort.speaker_of
    missing = np.repeat(np.arange(len(absent)), absent)
    padded, settings = np.pad(x, ((0, len(missing)), (0, 0))), data.study.hyb_dysnet
    return _Training(
        padded, np.append(speaker, missing), len(x), cohort, settings.rounds, data.study.seed
    )


def _without(part: str) -> Entry:
    entry = WHOLE.variant(f"without_{part}", f"Without {PARTS[part]}", "ablation")
    return replace(entry, place=list(PARTS).index(part))


def _fold(
    entry: Entry, training: _Training, partition: Partition, fold: int, ablate_voters: bool
) -> list[HeldOut]:
    from dysgrade.models.hyb_dysnet.ensemble import vote

    cohort, graded = training.cohort, training.speaker >= 0
    held_out = graded & (partition.part[training.speaker] == fold)
    recorded = np.arange(len(training.x)) < training.recordings
    voters = training.fit(graded & ~held_out).voter_probabilities(training.x[held_out & recorded])
    ensembles = {entry: voters}
    for dropped in voters if ablate_voters else ():
        ensembles[_without(dropped)] = {name: p for name, p in voters.items() if name != dropped}
    rows = np.flatnonzero(partition.part[cohort.speaker_of] == fold)
    return [
        HeldOut(each, cohort, prediction_table(cohort, partition, "utterance", rows, vote(members)))
        for each, members in ensembles.items()
    ]


def _final_files(training: _Training) -> dict[str, bytes]:
    return training.fit(training.speaker >= 0).to_files()
