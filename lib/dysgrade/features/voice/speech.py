"""Sustained vowels and syllable trains, which a speaker does once or a few times each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dysgrade.features.feature_set import FeatureSet, Reader, matrix
from dysgrade.features.outcome import Outcome
from dysgrade.features.speech import Speech
from dysgrade.features.voice.contents import TakeContents
from dysgrade.features.voice.profile import describe, speaker_profile
from dysgrade.studies.settings import TASKS, EncoderPass


class VoiceTasks(Speech):
    name = "vowels"
    description = "vowels or syllable trains"
    default_study = "vowels"
    needs = f"one of the tasks {', '.join(TASKS)}"
    per_recording = False
    why_no_reference = "the study has no prompted speech"

    @staticmethod
    def prompt_of(text: str, task: str) -> str:
        return task

    @property
    def spans(self) -> FeatureSet:
        function = "dysgrade.features.voice.attempts.finding.vowel_span"
        return FeatureSet("speech", 2, function, {"whole": not self.study.front_end.finds_attempts})

    @property
    def attempt_inputs(self) -> list[FeatureSet]:
        return [self.spans]

    def outcomes(self, recordings: pd.DataFrame, read: Reader) -> list[Outcome]:
        """Every measure hears only the attempts already, so nothing is measured afresh."""
        return [
            Outcome(each.cuts, reason=f"no attempt: {each.lack}" if each.lack else "")
            for each in map(TakeContents.from_row, read(self.spans, None))
        ]

    def acoustics(self, name: str) -> FeatureSet:
        return replace(super().acoustics(name), inputs=(self.spans,))

    def encoder_pass(self, encoder: EncoderPass) -> FeatureSet:
        window_s = self.study.front_end.window_s
        inputs = (self.spans,)
        return self._encoder_pass(
            encoder, inputs, window_s=window_s, prompted=False, keep_frames=False
        )

    @property
    def design_inputs(self) -> list[FeatureSet]:
        acoustics = self.acoustics_among("voice", "egemaps", "spectral")
        return [*acoustics.values(), *filter(None, [self.states])]

    def design(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        blocks = []
        if "voice" in self.study.acoustics:
            measures = self.speaker_measures(recordings, read)
            modelled = [key for key in measures.columns if describe(key).modelled]
            blocks.append(measures[modelled].add_prefix("clinical:"))
        streams: dict[str, np.ndarray] = {
            name: matrix(read, stream, "values")
            for name, stream in self.acoustics_among("egemaps", "spectral").items()
        }
        if states := self.states:
            streams["hidden"] = matrix(read, states, "early")  # later layers stand for letters
        for name, values in streams.items():
            by_task = pd.DataFrame(values, dtype=float).groupby(
                [recordings.task, recordings.speaker]
            )
            means, tasks = by_task.mean(), sorted(set(recordings.task))
            blocks += [means.loc[task].add_prefix(f"{name}:{task}.") for task in tasks]
        return pd.concat(blocks, axis=1).sort_index()

    def speaker_measures(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        if "voice" not in self.study.acoustics:
            return pd.DataFrame(index=sorted(set(recordings.speaker)))
        rows = read(self.acoustics("voice"), None)
        profiles = {
            speaker: speaker_profile([rows[i] for i in own], recordings.task.iloc[own].tolist())
            for speaker, own in sorted(recordings.groupby("speaker").indices.items())
        }
        return pd.DataFrame(list(profiles.values()), list(profiles)).sort_index(axis=1)

    def rate(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        rates = self.speaker_measures(recordings, read).filter(like="syllable_rate")
        return rates.mean(axis=1).to_frame("syllable rate").dropna(axis=1, how="all")
