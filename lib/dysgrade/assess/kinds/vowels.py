"""Vowels and syllable trains, which are graded together as one profile."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

from dysgrade.assess.kinds.kind import Kind
from dysgrade.assess.records import Take
from dysgrade.audio.clip import Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.voice.profile import MEASURES
from dysgrade.features.voice.speech import VoiceTasks
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.settings import VOWELS


class Vowels(Kind[VoiceTasks]):
    speech_type = VoiceTasks
    sound = "voice"

    @staticmethod
    def graded_tasks(model: Model) -> Sequence[str]:
        return model.tasks

    def _describe(self, takes: Sequence[Take], read: Reader) -> list[Take]:
        return list(map(_with_voice, takes, read(self.speech.acoustics("voice"), None)))


def _with_voice(take: Take, voice: Row) -> Take:
    task = take.recording.task
    sign, lacking = ("f0", "voice was") if task in VOWELS else ("syllable_rate", "syllables were")
    voiced = isfinite(voice[sign])
    return replace(
        take,
        measures={key: voice[key] for key, measure in MEASURES.items() if task in measure.tasks},
        voiced=voiced,
        flags=take.flags if voiced else (*take.flags, f"no {lacking} found"),
    )
