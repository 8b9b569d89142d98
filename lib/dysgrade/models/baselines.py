"""What a grader must beat: the commonest class, two plain ridges, and a corpus's own features."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort, prediction_table
from dysgrade.features.feature_set import FeatureSet
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.timing import timing_table
from dysgrade.features.recognisers.columns import ORIGINAL_SCORES
from dysgrade.features.speech import Speech
from dysgrade.models.aaf_lite import weighted_sum
from dysgrade.models.dysgrade.candidates import TWO_RIDGE
from dysgrade.models.dysgrade.method import held_out_grades, regression_of
from dysgrade.models.method import Data, Fit, HeldOut, Method, Skipped
from dysgrade.studies.settings import Study


class Majority(Method):
    """The corpus's commonest class for everyone.

    Refitted per fold it would never be the held-out speaker's class in a balanced corpus.
    """

    entry = Entry("majority", "Majority class", "baseline", place=0)
    runs_official_split = True
    in_workers = False

    def __init__(self, data: Data) -> None:
        self._cohort = data.cohort

    @staticmethod
    def repeats(study: Study) -> int:
        return 1

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(self._predict, partition)

    def _predict(self, partition: Partition) -> list[HeldOut]:
        cohort = self._cohort
        certain = np.eye(len(cohort.classes))[np.bincount(cohort.truth).argmax()]
        rows = np.flatnonzero(np.isin(cohort.speaker_of, partition.tested_speakers))
        table = prediction_table(
            cohort, partition, "utterance", rows, np.tile(certain, (len(rows), 1))
        )
        return [HeldOut(self.entry, cohort, table)]


class TwoRidge(Method):
    """The mean of a ridge on the original's scores with the rate, and one on pooled states."""

    entry = Entry("two_ridge", "Two ridge models", place=40)
    grades = (PromptedSpeech,)
    runs_official_split = True

    def __init__(self, data: Data) -> None:
        speech, read = data.speech, data.read
        blocks = [
            table[list(ORIGINAL_SCORES)].add_prefix(f"scores:{name}.")
            for name, table in speech.without_whisper.recogniser_scores(read).items()
        ]
        rate = timing_table(speech, data.dataset.recordings, read)[["speaking_rate"]]
        blocks += [rate.add_prefix("scores:"), *speech.hidden_blocks(read, ["all"])]
        self._regression = regression_of(data, pd.concat(blocks, axis=1), TWO_RIDGE)

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return speech.design_inputs

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(held_out_grades, self.entry, self._regression, partition)


class CorpusFeatures(Method):
    """A logistic regression on the features that the corpus's authors publish."""

    entry = Entry("corpus_features", "Corpus authors' features", place=60)

    def __init__(self, data: Data) -> None:
        if (published := data.dataset.corpus_features) is None:
            raise Skipped("the corpus comes with no features")
        self._cohort = data.cohort
        self._x = published.reindex(data.cohort.speakers).to_numpy(float)

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(_logistic, self.entry, self._cohort, self._x, partition)


def _logistic(entry: Entry, cohort: Cohort, x: np.ndarray, partition: Partition) -> list[HeldOut]:
    speakers, truth = np.arange(len(x)), cohort.truth
    (folds,) = weighted_sum.variant_probabilities(
        x, speakers, truth[None], partition, len(cohort.classes), pca=False
    )
    found = []
    for fold, options in zip(partition.tested, folds, strict=True):
        test = partition.part == fold
        best = weighted_sum.best_of(options[:, ~test], truth[~test])[0]
        table = prediction_table(cohort, partition, "speaker", speakers[test], options[best, test])
        choice = {"setting": weighted_sum.settings_of(pca=False)[best]}
        found.append(HeldOut(entry, cohort, table, {fold: choice}))
    return found
