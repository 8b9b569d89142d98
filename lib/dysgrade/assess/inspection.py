"""What each recording of a new speaker holds, and what about it deserves a second look."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.features.speech import Speech
from dysgrade.features.voice.profile import MEASURES
from dysgrade.studies.settings import VOWELS

FRAME_S = 0.02  # of the encoder
# Ordinary speech has 10 to 15 letters a second.
LONG_SPEECH_S, SLOWEST_LETTERS_PER_S = 2.0, 4.0
SPARE_LETTERS = 10  # that may be heard beyond twice the prompt's
RECOGNISED_ERRORS = 50.0  # %: with at most these, it is speech whatever the detector says
CLIPPED_SHARE = 0.01

# Start and end in seconds into the recording, and a label.
Intervals = list[tuple[float, float, str]]


def inspect(
    speech: Speech,
    recordings: pd.DataFrame,
    clips: Sequence[Clip],
    read: Reader,
) -> list[Row]:
    """A row per recording: its measures, `voiced`, `flags`, and its `tiers` of intervals."""
    describe = _prompts if speech.per_recording else _vowels
    rows = describe(speech, recordings, read)
    for row, clip, spans in zip(rows, clips, read(speech.spans, None), strict=True):
        span = spans["tight_start"] / SAMPLE_RATE, spans["tight_end"] / SAMPLE_RATE
        row["flags"] += ["clipped"] * (spans["clipped"] > CLIPPED_SHARE)
        found = [] if spans["fallback"] else [(*span, clip.task or "speech")]
        row["tiers"] = {"speech": found, **row.get("tiers", {})}
        row |= {"duration_s": len(clip.audio) / SAMPLE_RATE, "snr_db": spans["snr_db"]}
        row |= {"speech_start_s": span[0], "speech_end_s": span[1]}
    return rows


def letter_tiers(prompt: str, frames: np.ndarray, start_s: float) -> dict[str, Intervals]:
    """CTC marks a letter with a spike, so a letter lasts until the next symbol begins."""
    if not frames.any():  # no alignment was possible
        return {}
    edges = start_s + FRAME_S * np.append(frames[:, 0], frames[-1, 1])
    letters = list(zip(edges[:-1].tolist(), edges[1:].tolist(), prompt, strict=True))
    runs = [list(run) for is_gap, run in groupby(letters, lambda x: x[2] == " ") if not is_gap]
    return {
        "words": [(run[0][0], run[-1][1], "".join(x[2] for x in run)) for run in runs],
        "letters": [letter for run in runs for letter in run],
    }


def _prompts(speech: Speech, recordings: pd.DataFrame, read: Reader) -> list[Row]:
    assert isinstance(speech, PromptedSpeech)
    measures = speech.recording_measures(recordings, read).to_dict("records")
    passes = [read(each, None) for each in speech.recognisers.values()]
    scored = [rows for rows in passes if any(not row["reason"] for row in rows)]
    unheard = {"heard": "", "reason": f"no recogniser knows the language '{speech.study.language}'"}
    recognised = (scored or passes or [[unheard] * len(recordings)])[0]
    rows = []
    for text, values, heard, spans in zip(
        recordings.text, measures, recognised, read(speech.spans, None), strict=True
    ):
        row: Row = {str(key): value for key, value in values.items()}
        row |= {"heard": heard["heard"], "unscored": heard["reason"]}
        row["voiced"] = not spans["fallback"] or row["cer"] <= RECOGNISED_ERRORS
        if not heard["reason"]:
            start_s = spans["tight_start"] / SAMPLE_RATE
            row["tiers"] = letter_tiers(heard["prompt"], heard["letter_frames"], start_s)
            row["letters"] = list(zip(heard["prompt"], heard["letter_scores"], strict=True))
        reading = heard.get("prompt") or spoken_form(text, speech.study.language)
        row["flags"] = list(_doubts(row, spans, len(reading)))
        rows.append(row)
    return rows


def _doubts(row: Row, spans: Row, letters: int) -> Iterator[str]:
    seconds = (spans["tight_end"] - spans["tight_start"]) / SAMPLE_RATE
    if not row["voiced"]:
        yield "no speech was found"
    elif (
        seconds > LONG_SPEECH_S + letters / SLOWEST_LETTERS_PER_S
        or len(row["heard"]) > 2 * letters + SPARE_LETTERS
    ):
        yield "far longer than its prompt: someone else may be talking"
    if row["unscored"]:
        yield row["unscored"]
    elif not row["tiers"]:
        yield "too short to hold its prompt"


def _vowels(speech: Speech, recordings: pd.DataFrame, read: Reader) -> list[Row]:
    rows = []
    for task, voice in zip(recordings.task, read(speech.acoustics("voice"), None), strict=True):
        sign, lacking = (
            ("f0", "voice was") if task in VOWELS else ("syllable_rate", "syllables were")
        )
        voiced = bool(np.isfinite(voice[sign]))
        row = {key: voice[key] for key, measure in MEASURES.items() if task in measure.tasks}
        rows.append(row | {"voiced": voiced, "flags": [] if voiced else [f"no {lacking} found"]})
    return rows
