"""The audit's baselines: each predicts the label from one plain property of a speaker alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dysgrade.evaluation import confounds
from dysgrade.evaluation.audit import Procedure
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import SINGLE
from dysgrade.models.method import Data, Fit, HeldOut, Method, Skipped


class Predictor(Method):
    """A ridge regression on the columns of `measure` that vary between speakers."""

    in_workers = False

    def __init__(self, data: Data) -> None:
        values = self.measure(data).reindex(data.cohort.speakers)
        self.values = values.loc[:, values.nunique() > 1]
        if self.values.empty:
            raise Skipped("it is absent, or the same for everyone")
        self._regression = baseline_regression(data.cohort, self.values, data.dataset.score_limits)

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        """A row per speaker."""
        raise NotImplementedError

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(self._predict, partition)

    def procedure(self, partition: Partition) -> Procedure:
        return partial(nested.permuted_scores, self._regression, partition)

    def _predict(self, partition: Partition) -> list[HeldOut]:
        table, _ = nested.fit_outer_folds(self._regression, partition)
        return [HeldOut(self.entry, self._regression.cohort, table)]


class NonSpeech(Predictor):
    entry = confounds.NON_SPEECH

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        rows = data.read(data.speech.spans, ["nonspeech"])
        return _speaker_means(data, pd.DataFrame(np.stack([row["nonspeech"] for row in rows])))


class Noise(Predictor):
    entry = confounds.NOISE

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        levels = [row["noise_db"] for row in data.read(data.speech.spans, ["noise_db"])]
        return _speaker_means(data, pd.DataFrame({"noise level": levels}))


class Codec(Predictor):
    entry = confounds.CODEC

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        formats = data.dataset.recordings[["codec", "rate"]].astype(str)
        return _speaker_means(data, pd.get_dummies(formats, prefix_sep=" ", dtype=float))


class AgeAndSex(Predictor):
    entry = confounds.AGE_AND_SEX

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        speakers = data.dataset.speakers
        return pd.DataFrame({"age": speakers.age, "sex": speakers.sex.map({"f": 1.0, "m": 0.0})})


class Site(Predictor):
    entry = confounds.SITE

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        numbered = data.dataset.sites.rank(method="dense").astype(int)  # no name may leave the run
        return pd.get_dummies(numbered, prefix="site", dtype=float)


class Rate(Predictor):
    entry = Entry("rate", "Speaking rate", "baseline", place=20, phrase="speaking rate alone")

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        return data.speech.rate(data.dataset.recordings, data.read)


class Warping(Predictor):
    """The distance of a speaker's encoded frames from those of controls who say the same."""

    entry = Entry(
        "warping",
        "Distance from the controls",
        "baseline",
        place=30,
        phrase="the distance from the controls alone",
    )

    @staticmethod
    def measure(data: Data) -> pd.DataFrame:
        if data.reference is None:
            return pd.DataFrame()
        return _speaker_means(data, pd.DataFrame({"warping distance": data.reference("warping")}))


PREDICTORS = (NonSpeech, Noise, Codec, AgeAndSex, Site, Rate, Warping)


def baseline_regression(
    cohort: Cohort, values: pd.DataFrame, limits: tuple[float, ...] = ()
) -> nested.Regression:
    """The regression of the label on `values`, which have a row per speaker."""
    return nested.Regression(cohort, values.add_prefix("values:"), False, SINGLE, limits)


def _speaker_means(data: Data, per_recording: pd.DataFrame) -> pd.DataFrame:
    return per_recording.groupby(data.dataset.recordings.speaker).mean()
