"""Speaking rate and pauses, from the speech span and the prompt."""

import numpy as np
import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.feature_set import Reader
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.features.speech import Speech


def timing_table(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per recording. Rates follow the reading that the first CTC recogniser chose.

    Where `recordings` give the words `attempted` in an unfinished take, only those count.
    """
    attempted = recordings.get("attempted", pd.Series(None, recordings.index, object))
    chosen = attempted.astype(object).fillna("").tolist()
    for recogniser in speech.without_whisper.recognisers.values():
        rows = read(recogniser, ["prompt"])
        chosen = [reading or row["prompt"] for reading, row in zip(chosen, rows, strict=True)]
    said = zip(recordings.text, read(speech.spans, None), chosen, strict=True)
    table = pd.DataFrame(
        [timing(text, span, speech.study.language, way) for text, span, way in said]
    )
    table.loc[(attempted == "").to_numpy(), table.columns != "speech_s"] = np.nan
    return table


def timing(text: str, speech: Row, language: str = "en", reading: str = "") -> Row:
    """Rates in letters per second, with and without the pauses.

    The letters are those of the `reading` that a recogniser chose, or else of the commonest.
    """
    letters = max(1, sum(map(str.isalnum, reading or spoken_form(text, language))))
    speech_s = (speech["tight_end"] - speech["tight_start"]) / SAMPLE_RATE
    return {
        "speech_s": speech_s,
        "speaking_rate": letters / speech_s,
        "articulation_rate": letters / (speech_s - speech["pause_s"]),
        "pause_share": speech["pause_s"] / speech_s,
        "pauses_per_letter": speech["pauses"] / letters,
    }
