"""Prompted speech: words, sentences and passages, each scored against its text."""

import numpy as np
import pandas as pd

from dysgrade.features.feature_set import FeatureSet, Reader, matrix
from dysgrade.features.outcome import Outcome
from dysgrade.features.prompted.measures import intonation_of, of_recordings, of_speakers
from dysgrade.features.prompted.timing import timing_table
from dysgrade.features.speech import Speech
from dysgrade.studies.settings import EncoderPass


class PromptedSpeech(Speech):
    name = "prompts"
    description = "prompted speech"
    default_study = "words"
    needs = "a text"
    per_recording = True
    shows_echo = True

    @staticmethod
    def prompt_of(text: str, task: str) -> str:
        return text

    @property
    def spans(self) -> FeatureSet:
        front_end = self.study.front_end
        settings = {"vad_min_peak": front_end.vad_min_peak, "adds_missed": front_end.finds_attempts}
        function = "dysgrade.features.prompted.detector.speech"
        return FeatureSet("speech", 2, function, settings, releases_gil=True)

    @property
    def attempt_inputs(self) -> list[FeatureSet]:
        if not self.study.front_end.finds_attempts:
            return []
        settings, unkeyed, inputs = {"language": self.study.language}, {}, [self.spans]
        encoders, module = self.without_whisper.study.encoders, "rows"
        known = [each for each in encoders if each.language == self.study.language]
        for encoder in (known or self._whispers)[:1]:
            checkpoint = self.checkpoints[encoder.name]
            module = "by_whisper.rows" if checkpoint.is_whisper else module
            settings |= {"revision": checkpoint.revision, "precision": encoder.precision}
            unkeyed["folder"] = checkpoint.folder
            inputs += [self.encoder_pass(encoder), self._recogniser(encoder)]
        attempts = FeatureSet(
            "attempts",
            4,
            f"dysgrade.features.prompted.attempts.{module}.attempts",
            settings,
            unkeyed,
            tuple(inputs),
            reads_text=True,
            batched=True,
            releases_gil=True,
            uses_torch=True,
        )
        return [attempts, *map(self.encoder_pass, self._whispers[:1])]

    def outcomes(self, recordings: pd.DataFrame, read: Reader) -> list[Outcome]:
        """A column `language_assumed` marks the recordings whose language nobody stated."""
        from dysgrade.features.prompted.attempts.abandoned import check_endings
        from dysgrade.features.prompted.attempts.mixups import check_prompts
        from dysgrade.features.prompted.attempts.records import NO_SPEECH, Attempt

        if not self.attempt_inputs:
            return [Outcome()] * len(recordings)
        rows = read(self.attempt_inputs[0], None)
        found = dict(zip(recordings.recording, map(Attempt.from_row, rows), strict=True))
        for _, own in recordings.sort_values("position").groupby("speaker").recording:
            found |= check_endings(check_prompts({name: found[name] for name in own}))
        spoken = np.array([attempt.reason != NO_SPEECH for attempt in found.values()], bool)
        refused = self._in_other_languages(recordings, spoken, read)
        return [refused.get(name, attempt.outcome) for name, attempt in found.items()]

    def quality(self, recordings: pd.DataFrame, read: Reader) -> np.ndarray:
        measures = self.recording_measures(recordings, read)
        fits = measures.filter(["posterior", "prompt_fit"]).dropna(axis=1, how="all")
        best_known = measures.speaking_rate if fits.empty else fits.iloc[:, 0]
        return best_known.fillna(np.inf).to_numpy()

    def acoustics(self, name: str) -> FeatureSet:
        return intonation_of(self) if name == "voice" else super().acoustics(name)

    def encoder_pass(self, encoder: EncoderPass) -> FeatureSet:
        if self.checkpoints[encoder.name].is_whisper:
            return self._whisper_pass(encoder)
        return self._encoder_pass(
            encoder,
            (self.spans,),
            window_s=self.study.front_end.window_s,
            prompted=True,
            # They double a shard's size, and serve only for the distance from the controls.
            keep_frames=self.has_controls and encoder == self.without_whisper.study.encoders[0],
        )

    @property
    def recognisers(self) -> dict[str, FeatureSet]:
        return {encoder.name: self._recogniser(encoder) for encoder in self.study.encoders}

    @property
    def network_inputs(self) -> tuple[FeatureSet, FeatureSet] | None:
        encoders = self.without_whisper.study.encoders
        if not encoders or "tracks" not in self.study.acoustics:
            return None
        checkpoint = self.checkpoints[encoders[0].name]
        return self.acoustics("tracks"), FeatureSet(
            "convolved",
            7,
            "dysgrade.features.encoders.network_input.convolved",
            {"revision": checkpoint.revision},
            unkeyed={"folder": checkpoint.folder},
            inputs=(self.spans,),
            batched=True,
            releases_gil=True,
            uses_torch=True,
        )

    @property
    def design_inputs(self) -> list[FeatureSet]:
        passes = [self.without_whisper.states, self.whisper_alone.states]
        return [self.spans, *filter(None, passes), *self.recognisers.values()]

    def design(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        core, measures, fit = [], [], []
        for name, scores in self.recogniser_scores(read).items():
            declared = self.declared_scores(name)
            counts, likelihoods = list(declared.counts), list(declared.likelihoods)
            scores[counts] = np.sqrt(scores[counts])
            scores[likelihoods] = np.log1p(scores[likelihoods])
            if self.checkpoints[name].is_whisper:
                fit.append(scores.add_prefix(f"fit:{name}."))
                continue
            core.append(scores[list(declared.core)].add_prefix(f"core:{name}."))
            others = scores.drop(columns=list(declared.core))
            measures.append(others.add_prefix(f"measures:{name}."))
        tempo = timing_table(self, recordings, read).drop(columns="speech_s")
        rates = ["speaking_rate", "articulation_rate"]
        tempo[rates] = np.log(tempo[rates])
        measures.append(tempo.add_prefix("measures:timing."))
        states = self.without_whisper.hidden_blocks(read, ["middle", "late"])
        if whisper := self.whisper_alone.states:
            states.append(pd.DataFrame(matrix(read, whisper, "upper")).add_prefix("whisper:upper."))
        return pd.concat([*core, *fit, *measures, *states], axis=1)

    def recording_measures(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        """The measures that a person reads, a row per recording."""
        return of_recordings(self, recordings, read)

    def speaker_measures(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        return of_speakers(self, recordings, read)

    def rate(self, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
        rates = np.log(timing_table(self, recordings, read)[["speaking_rate"]])
        return rates.groupby(recordings.speaker).mean().set_axis(["speaking rate"], axis=1)

    def _in_other_languages(
        self, recordings: pd.DataFrame, spoken: np.ndarray, read: Reader
    ) -> dict[str, Outcome]:
        """The takes of speakers who plainly do not speak the language that was only assumed."""
        from dysgrade.features.prompted.attempts.by_whisper import language

        table, assumed = recordings.reset_index(drop=True), self.study.language
        if not (doubted := spoken & np.asarray(table.get("language_assumed", False))).any():
            return {}
        heard = None
        refused: dict[str, Outcome] = {}
        for whisper in self._whispers[:1]:
            rows = read(self.encoder_pass(whisper), language.HEARD_COLUMNS)
            heard = pd.DataFrame(rows, columns=language.HEARD_COLUMNS)
        for _, own in table[doubted].groupby("speaker"):
            listened = None if heard is None else heard.loc[own.index]
            if other := language.other_language(own.text, listened, assumed):
                outcome = Outcome(reason=language.reason_for(other, assumed))
                refused |= dict.fromkeys(own.recording, outcome)
        return refused

    @property
    def _whispers(self) -> list[EncoderPass]:
        return [each for each in self.study.encoders if self.checkpoints[each.name].is_whisper]

    def _whisper_pass(self, encoder: EncoderPass) -> FeatureSet:
        checkpoint, language = self.checkpoints[encoder.name], self.study.language
        return FeatureSet(
            "encoded",
            4,
            "dysgrade.features.prompted.teacher_forcing.forced_pass",
            {"revision": checkpoint.revision, "precision": encoder.precision, "language": language},
            unkeyed={"folder": checkpoint.folder},
            inputs=(self.spans,),
            reads_text=True,
            batched=True,
            releases_gil=True,
            uses_torch=True,
        )

    def _recogniser(self, encoder: EncoderPass) -> FeatureSet:
        if (checkpoint := self.checkpoints[encoder.name]).is_whisper:
            return FeatureSet(
                "recogniser",
                4,
                "dysgrade.features.recognisers.whisper.recogniser",
                {"revision": checkpoint.revision, "language": self.study.language},
                unkeyed={"folder": checkpoint.folder},
                inputs=(self._whisper_pass(encoder),),
                reads_audio=False,
                reads_text=True,
                batched=True,
                releases_gil=True,
            )
        return FeatureSet(
            "recogniser",
            4,
            "dysgrade.features.recognisers.ctc.recogniser",
            {
                "language": self.study.language,
                "recogniser_language": encoder.language,
                "closing_delimiter": self.study.front_end.closing_delimiter,
                "undefined_as_zero": self.study.front_end.undefined_as_zero,
            },
            unkeyed={"folder": checkpoint.folder},
            inputs=(self.encoder_pass(encoder),),
            input_columns=("log_posteriors",),
            reads_audio=False,
            reads_text=True,
            batched=True,
            releases_gil=True,
            uses_torch=True,
        )
