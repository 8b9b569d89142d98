"""A run's degraded copies: some to train on, and some for the audit's stress test."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dysgrade.audio.conditions.stress import STRESSES, TRAINING, degraded_clip
from dysgrade.features.copies import CONDITIONS, Copies
from dysgrade.features.feature_set import FeatureSet, Reader
from dysgrade.features.outcome import Selection
from dysgrade.pipeline.attempts import STAGE, Attempts
from dysgrade.pipeline.shards import Shards


@dataclass(frozen=True)
class DegradedTakes:
    """Which takes are copied follows from their digests, so no label or name has a say."""

    attempts: Attempts

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each copy, with its `condition` and the row of its `original`."""
        run, takes = self.attempts.run, self.attempts.recordings
        settings, speech = run.study.degraded, run.speech
        takes = takes.assign(original=takes.index).sort_values(["digest", "original"])
        wanted = "dysgrade" in run.study.models
        takes = takes[takes.speaker.isin(run.dataset.graded.index) & wanted]
        trained = speech.sample(takes, settings.copies_per_speaker, share=0.5)
        stressed = speech.sample(takes, settings.stress_takes)
        stressed = stressed[
            stressed.speaker.isin(takes.speaker.unique()[: settings.stress_speakers])
        ]
        tables = [trained.assign(condition=TRAINING)]
        tables += [stressed.assign(condition=name) for name in STRESSES]
        return pd.concat(tables).sort_values("speaker", kind="stable", ignore_index=True)

    @cached_property
    def shards(self) -> list[tuple[Shards, FeatureSet]]:
        """Each feature set that is measured, after its inputs, with the shards that hold it."""
        if self.table.empty:
            return []
        needed = _with_inputs(self.attempts.run.speech.design_inputs)
        measured = [(self._copies, each) for each in needed]
        if (self.table.condition != TRAINING).any():  # the stress test's limits are in these terms
            measured += [(self._copies, CONDITIONS), (self._originals, CONDITIONS)]
        return measured

    def compute(self) -> None:
        for shards, feature_set in self.shards:
            shards.compute(feature_set)

    def copies(self) -> Copies | None:
        """The design of the copies and of their originals, if there are any."""
        if (table := self.table).empty:
            return None
        speech = self.attempts.run.speech
        # A speaker under one condition passes for a speaker, so that one design serves them all.
        table = table.assign(speaker=table.groupby(["speaker", "condition"]).ngroup())
        rows = self.table if speech.per_recording else self.table.groupby(table.speaker).first()
        originals = Selection(self.attempts.read, lambda *_: [], table.original.tolist())
        clean = speech.design(table, originals)
        degraded = speech.design(table, self._copies.read).reindex(columns=clean.columns)
        return Copies(rows.speaker.to_numpy(), rows.condition.to_numpy(), clean, degraded)

    def conditions(self) -> pd.DataFrame:
        """Each speaker's median measures of the conditions, under each and as recorded ("")."""
        takes, spans = self.attempts.recordings, self.attempts.run.speech.spans
        recorded = _measured(takes.assign(condition=""), self._originals.read)
        recorded["snr_db"] = [row["snr_db"] for row in self.attempts.read(spans, ["snr_db"])]
        graded = recorded[recorded.speaker.isin(self.attempts.dataset.graded.index)]
        both = pd.concat([graded, _measured(self.table, self._copies.read)])
        return both.replace(np.inf, np.nan).groupby(["condition", "speaker"]).median()

    @cached_property
    def _originals(self) -> Shards:
        return replace(self.attempts.run.shards, recordings=self.attempts.recordings, stage=STAGE)

    @cached_property
    def _copies(self) -> Shards:
        return replace(self._originals, recordings=self.table, degrade=degraded_clip)


def _with_inputs(feature_sets: list[FeatureSet]) -> list[FeatureSet]:
    found = [s for each in feature_sets for s in (*_with_inputs(list(each.inputs)), each)]
    return list({repr(each): each for each in found}.values())


def _measured(takes: pd.DataFrame, read: Reader) -> pd.DataFrame:
    return takes[["condition", "speaker"]].join(pd.DataFrame(read(CONDITIONS, None)))
