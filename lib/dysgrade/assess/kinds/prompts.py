"""Prompted speech, whose takes are each heard against a text and each given a score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dysgrade.assess.kinds.kind import Kind, table_of
from dysgrade.assess.kinds.passages import parts_of
from dysgrade.assess.records import Take, Transcript
from dysgrade.assess.words.hearing import Heard, heard_words
from dysgrade.assess.words.placing import scored_words, word_tiers
from dysgrade.audio.clip import Clip, Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.in_memory import Measurements
from dysgrade.features.outcome import graded_takes
from dysgrade.features.prompted.counting import is_connected
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.models.dysgrade.grader import groups_of
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import MANY_LANGUAGES
from dysgrade.studies.settings import EncoderPass

# Ordinary speech has 10 to 15 letters a second.
LONG_SPEECH_S, SLOWEST_LETTERS_PER_S = 2.0, 4.0
SPARE_LETTERS = 10  # that may be heard beyond twice the prompt's
RECOGNISED_ERRORS = 50.0  # %: with at most these, it is speech whatever the detector says
# Means over fewer frames scatter more, so a short recording's limit grows, up to this factor.
MOST_LENIENCE = 2.0
LEAST_SNR_DB = 15.0  # under this, a CTC recogniser alone can lose a healthy speaker's every word
LEAST_SHARE = 0.1  # of the training prompts, for a model to know single words or connected speech
OTHER_LENGTH = 3.0  # a factor, either way
# Whether each rises or falls with better speech.
BETTER_HEARD = {"posterior": 1, "sounds_right": 1, "prompt_fit": 1, "cer": -1}
FASTER = {"speaking_rate": 1, "articulation_rate": 1}


class Prompts(Kind[PromptedSpeech]):
    speech_type = PromptedSpeech
    sound = "speech"

    @staticmethod
    def graded_tasks(model: Model) -> Sequence[str]:
        return ("",)

    @staticmethod
    def untrained_form(model: Model, take: Take) -> str:
        """The prompt decides, and never how much of it was said."""
        if (share := model.trained_on.connected_share) is None:
            return ""
        if is_connected(take.recording.text, model.features.language):
            return "connected speech" * (share < LEAST_SHARE)
        return "single words" * (1 - share < LEAST_SHARE)

    @staticmethod
    def recognises(encoder: EncoderPass, language: str) -> bool:
        return encoder.language in (language, MANY_LANGUAGES)

    def design(
        self, model: Model, takes: Sequence[Take], clips: Sequence[Clip], read: Reader
    ) -> tuple[pd.DataFrame, list[Take]]:
        """A passage's row is the mean of its parts', and so is its score."""
        features, graded = super().design(model, takes, clips, read)
        for row, (take, clip) in enumerate(zip(takes, clips, strict=True)):
            if parts := parts_of(take, clip, model.trained_on):
                table = pd.DataFrame({"text": [part.text for part in parts]})
                features.loc[row] = self.speech.design(table, Measurements(parts)).mean()
                graded[row] = replace(take, parts=len(parts))
        return features, graded

    def refusal(self, model: Model, takes: Sequence[Take]) -> str:
        if reason := super().refusal(model, takes):
            return reason
        recognisers = {encoder.name for encoder in model.features.encoders}
        needs_scores = not recognisers.isdisjoint(groups_of(model.grader.columns))
        unscored = [take.transcript.unscored for take in takes if take.transcript]
        return unscored[0] if needs_scores and all(unscored) else ""

    def lenience(self, model: Model, takes: Sequence[Take]) -> np.ndarray:
        return np.sqrt(_shortness(model, takes)).clip(1, MOST_LENIENCE)

    def graded_rows(self, model: Model, takes: Sequence[Take], scores: np.ndarray) -> np.ndarray:
        abandoned = np.array([take.outcome.abandoned for take in takes])
        rows = graded_takes(_direction(model) * scores, abandoned)
        return rows.repeat([takes[row].parts for row in rows])

    def with_distances(self, takes: Sequence[Take], distances: np.ndarray) -> list[Take]:
        unlike = ("unlike the training speech",)
        return [
            replace(take, distance=share, flags=take.flags + unlike * bool(share > 1))
            for take, share in zip(takes, distances, strict=True)
        ]

    def with_scores(self, takes: Sequence[Take], scores: np.ndarray) -> list[Take]:
        return [
            take if take.outcome.abandoned else replace(take, score=score)
            for take, score in zip(takes, scores, strict=True)
        ]

    def notes(self, model: Model, takes: Sequence[Take]) -> Iterator[str]:
        if abandoned := sum(take.outcome.abandoned for take in takes):
            yield (
                f"Unfinished takes ({abandoned}) count as no better than the worst finished one, "
                "so the score may be too low."
            )
        shortness = np.median(_shortness(model, takes))
        if max(shortness, 1 / shortness) > OTHER_LENGTH:
            yield (
                f"The speech is much {'shorter' if shortness > 1 else 'longer'} than the model's "
                f"usual {model.trained_on.median_speech_s:.1f} s a recording, which can bias the "
                "score beyond its interval."
            )

    def _describe(self, takes: Sequence[Take], read: Reader) -> list[Take]:
        table = self.speech.recording_measures(table_of(takes), read)
        measures = [dict(zip(table.columns, values, strict=True)) for values in table.to_numpy()]
        texts, tried = [t.recording.text for t in takes], [t.outcome.attempted for t in takes]
        words = heard_words(self.speech, texts, tried, read)
        takes = list(map(self._with_words, takes, words, strict=True))
        recognised = self._recognised(len(takes), read)
        return list(map(self._with_transcript, takes, measures, recognised, strict=True))

    def _recognised(self, count: int, read: Reader) -> list[Row]:
        """The rows of the first recogniser that gave any scores. Letters go before words."""
        recognisers = self.speech.without_whisper.recognisers | self.speech.recognisers
        passes = [read(each, None) for each in recognisers.values()]
        scored = [rows for rows in passes if any(not row["reason"] for row in rows)]
        reason = f"no recogniser knows the language '{self.speech.study.language}'"
        return (scored or passes or [[{"heard": "", "reason": reason}] * count])[0]

    def _with_transcript(self, take: Take, measures: dict[str, float], recognised: Row) -> Take:
        by_word = len(recognised.get("word_scores", ())) > 0
        transcript = Transcript(recognised["heard"], recognised["reason"], by_word)
        language = self.speech.study.language
        prompt = recognised.get("prompt") or spoken_form(take.recording.text, language)
        voiced = bool(take.tiers["speech"] or measures["cer"] <= RECOGNISED_ERRORS)
        take = replace(take, measures=measures, transcript=transcript, voiced=voiced)
        return replace(take, flags=(*take.flags, *_doubts(take, transcript, len(prompt))))

    def _with_words(self, take: Take, heard: Sequence[Heard]) -> Take:
        words = scored_words(heard, take.speech_start_s, self.speech.study.language)
        tiers = {**take.tiers, **word_tiers(heard, words, take.speech_start_s)}
        by_letters = any(each.spoken for each in heard) and all(np.isnan(e.fit) for e in heard)
        if by_letters and take.snr_db < LEAST_SNR_DB:
            unmarked = {name: tier for name, tier in tiers.items() if name != "marked"}
            flags = (*take.flags, "too noisy to score its words without Whisper")
            return replace(take, tiers=unmarked, flags=flags)
        return replace(take, words=words, tiers=tiers)


def _doubts(take: Take, transcript: Transcript, letters: int) -> Iterator[str]:
    if not take.voiced:
        yield "no speech was found"
    elif (
        take.speech_s > LONG_SPEECH_S + letters / SLOWEST_LETTERS_PER_S
        or len(transcript.heard) > 2 * letters + SPARE_LETTERS
    ):
        yield "far longer than its prompt: someone else may be talking"
    if transcript.unscored:
        yield transcript.unscored
    elif "words" not in take.tiers and take.outcome.attempted is None:
        yield "too short to hold its prompt"


def _direction(model: Model) -> float:
    """1 where the model's score rises with better speech, and -1 where it rises with severity."""
    weights = pd.Series(model.grader.weights, model.grader.columns)
    for signs in (BETTER_HEARD, FASTER):
        if total := sum(sign * weights.filter(regex=rf"\.{n}$").sum() for n, sign in signs.items()):
            return np.sign(total)
    return 1.0


def _shortness(model: Model, takes: Sequence[Take]) -> np.ndarray:
    return model.trained_on.median_speech_s / np.array([t.speech_s / t.parts for t in takes])
