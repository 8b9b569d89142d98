"""Vowels and syllable trains, which are graded together as one profile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite

from dysgrade.assess.kinds.kind import Kind
from dysgrade.assess.records import Take
from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.voice.contents import Doubt, TakeContents, doubts_of
from dysgrade.features.voice.profile import HELD, MEASURES
from dysgrade.features.voice.speech import VoiceTasks
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.settings import VOWELS

# What a measure that can be withheld is called, by its key or that key's first word.
PLAIN = {
    "phonation": "longest phonation", "cpps": "CPPS under 3.7 kHz", "cpps_wide": "CPPS",
    "f0": "pitch", "voice": "voice breaks", "jitter": "jitter", "shimmer": "shimmer", "hnr": "HNR",
    "f1": "first formant", "f2": "second formant",
}  # fmt: skip


class Vowels(Kind[VoiceTasks]):
    speech_type = VoiceTasks
    sound = "voice"

    @staticmethod
    def graded_tasks(model: Model) -> Sequence[str]:
        return model.tasks

    def _describe(self, takes: Sequence[Take], read: Reader) -> list[Take]:
        contents = map(TakeContents.from_row, read(self.speech.spans, None))
        voices = read(self.speech.acoustics("voice"), None)
        return list(map(_with_voice, takes, contents, voices, strict=True))


def _with_voice(take: Take, contents: TakeContents, voice: Row) -> Take:
    task = take.recording.task
    measures = {key: voice[key] for key, measure in MEASURES.items() if task in measure.tasks}
    measures |= {HELD: voice[HELD]} if task in VOWELS else {}
    sign, lacking = ("f0", "voice was") if task in VOWELS else ("syllable_rate", "syllables were")
    doubts = doubts_of(voice)
    voiced = isfinite(voice[sign]) or sign in doubts
    flags = [*take.flags, *[f"no {lacking} found"] * (not voiced), *_remarks(contents, doubts)]
    attempts = [(a / SAMPLE_RATE, b / SAMPLE_RATE, task) for a, b in contents.attempts]
    tiers = {**take.tiers, "speech": attempts}
    return replace(take, measures=measures, voiced=voiced, flags=tuple(flags), tiers=tiers)


def _remarks(contents: TakeContents, doubts: dict[str, Doubt]) -> Iterator[str]:
    if len(contents.attempts) > 1:
        yield f"the mean of {len(contents.attempts)} attempts"
    if contents.hum_hz:
        yield f"mains hum of {contents.hum_hz} Hz was taken out"
    for why in dict.fromkeys(doubts.values()):
        keys = [key for key in doubts if doubts[key] == why]
        names = (PLAIN.get(key) or PLAIN[key.partition("_")[0]] for key in keys)
        yield f"no {', '.join(dict.fromkeys(names))}: {why}"
