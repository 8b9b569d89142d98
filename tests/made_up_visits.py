"""Visits whose takes have chosen measures, and no audio."""

from dataclasses import replace
from math import nan
from pathlib import Path

import numpy as np

from dysgrade.assess.assembling import assemble
from dysgrade.assess.records import (
    AssessedSpeaker,
    AssessedVisit,
    Grade,
    Take,
    Transcript,
    Verdict,
)
from dysgrade.corpora.records import Corpus, Recording, Speaker, Visit
from dysgrade.features.catalogue import CONNECTED, WORD_LISTS
from dysgrade.features.pooling import pooled
from dysgrade.features.voice.profile import MEASURES, speaker_profile

QUIET = {"snr_db": 45.0, "band_hz": 8000.0, "clipped": 0.0, "speech_start_s": 0, "speech_end_s": 3}


def prompt(text, language="en", score=nan, **measures):
    words = len(text.split())
    basis = {"connected": float(words > 1), "words": words, "speech_s": 3.0, "pause_share": 0.0}
    recording = Recording(text, Path("visit.wav"), "P", text, language=language)
    heard = Transcript(text, "")
    return Take(recording, measures=basis | measures, transcript=heard, score=score, **QUIET)


def task(name, **measures):
    own = {key: nan for key, measure in MEASURES.items() if name in measure.tasks}
    recording = Recording(name, Path("visit.wav"), "P", task=name, language="en")
    return Take(recording, measures=own | measures, **QUIET)


def sentences(rates, first=0, **more):
    return [
        prompt(f"this is the sentence with number {first + n}", words_per_minute=rate, **more)
        for n, rate in enumerate(rates)
    ]


def visit(name, takes, grade=None, language="en"):
    takes = [replace(t, recording=replace(t.recording, visit=name)) for t in takes]
    kept = [take for take in takes if not take.reason]
    spoken = [take.measures for take in kept if take.recording.text]
    held = [take for take in kept if take.recording.task]
    measures = {key: pooled(key, spoken) for key in (*CONNECTED, *WORD_LISTS)} if spoken else {}
    measures |= speaker_profile([t.measures for t in held], [t.recording.task for t in held])
    verdict = Verdict(grade) if grade else Verdict(reason="no model was given")
    day = name if name.startswith("20") else ""
    return AssessedVisit(Visit(name=name, date=day), tuple(takes), measures, verdict, language)


def grade_of(score, model):
    half, classes = model.grader.half_width, model.labels.classes
    low, middle, high = model.grader.decide(np.array([score - half, score, score + half]))
    chances = dict.fromkeys(classes, 1 / len(classes))
    return Grade(
        classes[middle], score, score - half, score + half, chances, classes[low : high + 1]
    )


def assessed(*visits, model=None, speaker=Speaker("P"), others=()):  # noqa: B008
    people = [AssessedSpeaker(speaker, visits), *others]
    return assemble(Corpus(Path(), tuple(each.speaker for each in people)), people, model)
