"""AAF-Lite's speaker-level models: a Gaussian rule on a few of each speaker's means."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from dysgrade.evaluation.audit import Procedure
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort, class_scores, prediction_table
from dysgrade.features.feature_set import FeatureSet
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.speech import Speech
from dysgrade.models.aaf_lite.branches import (
    branch_inputs,
    referenced_branches,
    refuse_whisper_alone,
)
from dysgrade.models.aaf_lite.gaussian_rule import choose_and_predict
from dysgrade.models.method import Data, Fit, HeldOut, Method, Skipped

SCORE_SETS = (("exact",), ("cer",), ("nll_char",), ("exact", "cer"))


class SessionNested(Method):
    """A Gaussian rule on the recogniser scores that the inner folds choose."""

    entry = Entry("session_nested", "AAF-Lite, session model", place=10)
    grades = (PromptedSpeech,)
    in_workers = False

    def __init__(self, data: Data) -> None:
        refuse_whisper_alone(data.speech)
        self._cohort, self._seed, self._candidates = data.cohort, data.study.seed, _scores(data)
        if not self._candidates:
            raise Skipped("there are no recogniser scores")

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return list(speech.without_whisper.recognisers.values())

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(_predict, self.entry, self._cohort, partition, self._candidates)
        if partition.is_first:
            shuffled = self._cohort.shuffled(partition, self._seed)
            yield partial(_predict, self.entry.permuted(), shuffled, partition, self._candidates)

    def procedure(self, partition: Partition) -> Procedure:
        return partial(_permuted_scores, self._cohort, partition, list(self._candidates.values()))


class SessionFixed(Method):
    """The original's eleven fixed feature sets, which it chose after seeing all its speakers."""

    entry = Entry("session_fixed", "AAF-Lite, fixed features", "exploratory")
    grades = (PromptedSpeech,)
    reads_reference = True
    in_workers = False

    def __init__(self, data: Data) -> None:
        refuse_whisper_alone(data.speech)
        scores, extras = _scores(data), _distances_and_duration(data)
        names, count = list(scores), len(SCORE_SETS)
        fixed = {name: scores[name] for name in names[:count] + names[::count]}
        for exact in names[:1]:
            fixed |= {
                f"{exact}_{name}": np.hstack([scores[exact], x]) for name, x in extras.items()
            }
        if "distances" in extras:
            fixed["distances_duration"] = np.hstack([extras["distances"], extras["duration"]])
        self._cohort, self._fixed = data.cohort, fixed

    @staticmethod
    def inputs(speech: Speech) -> list[FeatureSet]:
        return [speech.spans, *branch_inputs(speech)]

    def fits(self, partition: Partition) -> Iterator[Fit]:
        for name, x in self._fixed.items():
            title = "Fixed: " + name.replace("_", " ").replace("nll char", "nll_char")
            entry = self.entry.variant(name, title, "exploratory")
            yield partial(_predict, entry, self._cohort, partition, {name: x})


def _scores(data: Data) -> dict[str, np.ndarray]:
    """Speakers' means of raw recogniser scores, the last encoder's first."""
    rows, means = data.dataset.graded_rows, data.cohort.speaker_means
    return {
        "_".join((name, *scores)): means(table.loc[rows, list(scores)].to_numpy())
        for name, table in reversed(
            data.speech.without_whisper.recogniser_scores(data.read).items()
        )
        for scores in SCORE_SETS
    }


def _distances_and_duration(data: Data) -> dict[str, np.ndarray]:
    rows, means = data.dataset.graded_rows, data.cohort.speaker_means
    referenced = referenced_branches(data)
    found: dict[str, np.ndarray] = {
        name: means(referenced[name]["all"]()[rows, -1])
        for name in ("learned", "segmental", "suprasegmental")
        if name in referenced
    }
    if found:
        found["distances"] = np.hstack(list(found.values()))
    return found | {"duration": means(data.speech.seconds(data.read).to_numpy()[rows])}


def _permuted_scores(
    cohort: Cohort, partition: Partition, candidates: list[np.ndarray], orders: np.ndarray
) -> np.ndarray:
    found = choose_and_predict(candidates, cohort.truth[orders], partition, len(cohort.classes))[0]
    everyone = np.arange(len(cohort.truth))
    return np.array(
        [
            class_scores(cohort.relabelled(order), partition, everyone, probabilities)
            for order, probabilities in zip(orders, found, strict=True)
        ]
    )


def _predict(
    entry: Entry, cohort: Cohort, partition: Partition, candidates: Mapping[str, np.ndarray]
) -> list[HeldOut]:
    (probabilities,), (chosen,) = choose_and_predict(
        list(candidates.values()), cohort.truth[None], partition, len(cohort.classes)
    )
    rows, names = partition.tested_speakers, list(candidates)
    table = prediction_table(cohort, partition, "speaker", rows, probabilities[rows])
    choices = {fold: {"candidate": names[chosen[fold]]} for fold in partition.tested}
    return [HeldOut(entry, cohort, table, choices if len(names) > 1 else {})]
