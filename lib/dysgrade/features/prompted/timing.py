"""Speaking rate and pauses, from the speech span and the prompt."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.prompted.counting import UNSPACED, syllables
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.features.speech import Speech


def timing_table(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per recording. Rates follow the reading that the first CTC recogniser chose.

    Where `recordings` give the words `attempted` in an unfinished take, only those count.
    """
    readings, unknown = _readings(speech, recordings, read)
    said = zip(recordings.text, read(speech.spans, None), readings, strict=True)
    table = pd.DataFrame(
        [timing(text, span, speech.study.language, way) for text, span, way in said]
    )
    table.loc[unknown, table.columns != "speech_s"] = np.nan
    return table


def clinical_timing(
    speech: Speech, recordings: pd.DataFrame, read: Reader, connected: Sequence[bool]
) -> pd.DataFrame:
    """The same in words and syllables. Where no speech was found, no time is known."""
    language, spans = speech.study.language, read(speech.spans, None)
    readings, unknown = _readings(speech, recordings, read)
    spoken = [
        way or spoken_form(t, language) for t, way in zip(recordings.text, readings, strict=True)
    ]
    said = zip(spoken, spans, connected, strict=True)
    table = pd.DataFrame([rates(words, span, language, flows) for words, span, flows in said])
    table.loc[unknown | [bool(span["fallback"]) for span in spans]] = np.nan
    return table


def rates(spoken: str, speech: Row, language: str, connected: bool) -> Row:
    """Of words in spoken form. Between the words of a list, a pause says nothing of the speaker."""
    seconds, count = _seconds(speech), syllables(spoken, language)
    unbroken = count / (seconds - speech["pause_s"])
    if not connected:
        return {"syllables_per_second": unbroken}
    return {
        "words_per_minute": np.nan if language in UNSPACED else 60 * len(spoken.split()) / seconds,
        "syllables_per_second": count / seconds,
        "syllables_without_pauses": unbroken,
        "pause_time": speech["pause_s"] / seconds,
        "pauses_per_minute": 60 * speech["pauses"] / seconds,
    }


def timing(text: str, speech: Row, language: str = "en", reading: str = "") -> Row:
    """Rates in letters per second, with and without the pauses.

    The letters are those of the `reading` that a recogniser chose, or else of the commonest.
    """
    letters = max(1, sum(map(str.isalnum, reading or spoken_form(text, language))))
    speech_s = _seconds(speech)
    return {
        "speech_s": speech_s,
        "speaking_rate": letters / speech_s,
        "articulation_rate": letters / (speech_s - speech["pause_s"]),
        "pause_share": speech["pause_s"] / speech_s,
        "pauses_per_letter": speech["pauses"] / letters,
    }


def _seconds(speech: Row) -> float:
    return (speech["tight_end"] - speech["tight_start"]) / SAMPLE_RATE


def _readings(
    speech: Speech, recordings: pd.DataFrame, read: Reader
) -> tuple[list[str], np.ndarray]:
    """The words of each take, "" for its commonest reading, and where too few were said to tell."""
    attempted = recordings.get("attempted", pd.Series(None, recordings.index, object))
    chosen = attempted.astype(object).fillna("").tolist()
    for recogniser in speech.without_whisper.recognisers.values():
        rows = read(recogniser, ["prompt"])
        chosen = [reading or row["prompt"] for reading, row in zip(chosen, rows, strict=True)]
    return chosen, (attempted == "").to_numpy()
