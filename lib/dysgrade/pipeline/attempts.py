"""A run's attempts: its recordings with cues trimmed off, and failed takes left out.

A trimmed take is measured a second time, in shards that hold only such takes. All other values
come from the shards of the whole recordings.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.archive.keys import key_of
from dysgrade.archive.products import Products
from dysgrade.archive.stores import read_header, read_store
from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.corpora.dataset import Dataset, check_classes
from dysgrade.errors import UserError
from dysgrade.features.feature_set import FeatureSet
from dysgrade.features.outcome import MOSTLY_ABANDONED, Outcome, Selection, sources_of, stand_ins
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import PART, Shards
from dysgrade.pipeline.steps import Step

STAGE = 4
LISTED = "attempts.csv"
OUTCOMES = ("left out", "abandoned", "trimmed")  # a take counts under the first that applies
OWN_COLUMNS = ["recording", "score"]  # that an abandoned take keeps


@dataclass(frozen=True)
class Attempts:
    run: Run
    # For each of the run's recordings: the `PART` to measure or zeros, the words `attempted` or ""
    # for all, the `reason` that it is left out or "", and the recording that it is `measured_as`.
    table: pd.DataFrame

    @cached_property
    def recordings(self) -> pd.DataFrame:
        """The takes that count. An abandoned one has its stand-in's audio."""
        own = self.run.dataset.recordings.join(self.table[PART])
        start, end = (own[edge] for edge in PART)
        own["duration"] = own.duration.mask(end > 0, (end - start) / SAMPLE_RATE)
        own["attempted"] = self.table.attempted.where(self.table.attempted != "")
        counted = own.iloc[self._counted.measured_as].reset_index(drop=True)
        counted[OWN_COLUMNS] = own.loc[self._counted.index, OWN_COLUMNS].reset_index(drop=True)
        return counted

    @cached_property
    def dataset(self) -> Dataset:
        """The run's dataset with only the takes that count, unless too few are left."""
        whole, listed = self.run.dataset, self.run.results / LISTED
        if self.recordings.empty:
            usual = self.table.reason.mode()[0]
            raise UserError(f"Every take was left out. {listed} says why. Most often, {usual}.")
        speakers = whole.speakers.assign(recordings=self.recordings.speaker.value_counts())
        speakers = speakers.fillna({"recordings": 0}).astype({"recordings": int})
        speakers["rank"] = speakers["rank"].where(speakers.recordings > 0, -1)
        if not whole.has_scores:  # the loss of the one speaker without must not change the truth
            speakers["score"] = np.nan
        try:
            check_classes(speakers, whole.classes)
        except UserError as error:
            raise UserError(f"Takes were left out, and {listed} says why. {error}") from None
        return replace(whole, recordings=self.recordings, speakers=speakers)

    @property
    def still_graded(self) -> np.ndarray:
        """A mask of the run's graded speakers who have a take that counts."""
        return self.run.dataset.graded.index.isin(self.dataset.graded.index)

    @property
    def extra_features(self) -> pd.DataFrame | None:
        extra = self.run.extra_features
        return (
            None if extra is None else extra.iloc[self._counted.measured_as].reset_index(drop=True)
        )

    @cached_property
    def trimmed(self) -> Shards:
        recordings = self.run.dataset.recordings.join(self.table[PART])[self._is_trimmed]
        return replace(self.run.shards, recordings=recordings.reset_index(drop=True), stage=STAGE)

    def measure_trimmed(self) -> None:
        """Compute every feature set afresh for the takes that are trimmed."""
        for feature_set in self.run.speech.feature_sets:
            self.trimmed.compute(feature_set)

    def read(self, feature_set: FeatureSet, columns: Sequence[str] | None = None) -> list[Row]:
        """A row for each recording of `dataset`."""
        return Selection(self.run.shards.read, self.trimmed.read, self._sources)(
            feature_set, columns
        )

    def places(self, feature_set: FeatureSet) -> list[tuple[Path, int]]:
        """For each recording of `dataset`, its shard and its row there."""
        places = [*self.run.shards.places(feature_set), *self.trimmed.places(feature_set)]
        return [places[source] for source in self._sources]

    @property
    def _counted(self) -> pd.DataFrame:
        return self.table[self.table.reason == ""]

    @property
    def _is_trimmed(self) -> list[bool]:
        return (self.table[PART[1]] > 0).tolist()

    @property
    def _sources(self) -> list[int]:
        return sources_of(self._is_trimmed)[self._counted.measured_as].tolist()


def attempts_step(run: Run) -> Step:
    return Step(run, STAGE, "attempts")


def stored_attempts(run: Run) -> Attempts:
    """Stage 4's attempts, unless they are missing or outdated."""
    return Attempts(run, pd.DataFrame(attempts_step(run).rows()))


def last_attempts(run: Run) -> Attempts:
    """What stage 4 last found in these takes, even if outdated; or else every take as it is."""
    store = attempts_step(run).store
    if (read_header(store) or {}).get("facts") == _takes(run):
        return Attempts(run, pd.DataFrame(read_store(store)))
    return Attempts(run, _table([Outcome()] * len(run.dataset.recordings)))


def find_attempts(run: Run) -> Products:
    """The rows of `Attempts.table`, and a list of every take that is not measured as it is."""
    recordings = run.dataset.recordings
    assumed = not (run.study.sets_language or run.dataset.language)
    outcomes = run.speech.outcomes(recordings.assign(language_assumed=assumed), run.shards.read)
    table, abandoned = _table(outcomes), np.array([outcome.abandoned for outcome in outcomes])
    if abandoned.any():
        _stand_in(run, table, abandoned)
    listed = recordings[["recording", "speaker"]].assign(
        outcome=list(map(_outcome_word, outcomes, table.reason, strict=True)),
        cut=["; ".join(map(str, outcome.cuts)) for outcome in outcomes],
        measured_as=recordings.recording[table.measured_as].to_numpy(),
        reason=table.reason,
    )
    listed = run.dataset.named(listed[listed.outcome != ""])
    return Products({LISTED: listed}, table.to_dict("records"), _takes(run))


def _takes(run: Run) -> dict[str, str]:
    return {"takes": key_of(run.dataset.recordings[["speaker", "digest"]].to_numpy().tolist())}


def _table(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    table = pd.DataFrame([outcome.part or (0, 0) for outcome in outcomes], columns=PART)
    return table.assign(
        reason=[outcome.reason for outcome in outcomes],
        measured_as=table.index,
        attempted=[outcome.attempted or "" for outcome in outcomes],
    )


def _stand_in(run: Run, table: pd.DataFrame, abandoned: np.ndarray) -> None:
    """Every model gets the same stand-in, so it is chosen without one, and without a label."""
    attempts = Attempts(run, table.copy())
    attempts.measure_trimmed()
    counted = attempts.recordings
    rows = table.index[table.reason == ""].to_numpy()
    quality = np.where(abandoned[rows], np.inf, run.speech.quality(counted, attempts.read))
    for own in counted.groupby("speaker").indices.values():
        if len(takes := stand_ins(quality[own], abandoned[rows[own]])):
            table.loc[rows[own], "measured_as"] = rows[own][takes]
        else:
            table.loc[rows[own], "reason"] = MOSTLY_ABANDONED


def _outcome_word(outcome: Outcome, reason: str) -> str:
    return next(compress(OUTCOMES, (reason, outcome.abandoned, outcome.cuts)), "")
