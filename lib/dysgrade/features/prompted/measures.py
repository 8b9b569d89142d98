"""The measures of prompted speech that a person reads."""

import numpy as np
import pandas as pd

from dysgrade.features.catalogue import PROMPTED, WORD_LISTS
from dysgrade.features.feature_set import FeatureSet, Reader
from dysgrade.features.pooling import pooled
from dysgrade.features.prompted.counting import NUCLEI, UNSPACED, is_connected, length
from dysgrade.features.prompted.timing import clinical_timing, timing_table
from dysgrade.features.prompted.words_right import among_top_tokens, in_transcript
from dysgrade.features.recognisers.columns import WHISPER_SCORES
from dysgrade.features.speech import Speech


def of_recordings(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per recording. Each measure is from the first recogniser that gave it."""
    language = speech.study.language
    connected = [is_connected(text, language) for text in recordings.text]
    parts = [
        *speech.recogniser_scores(read).values(),
        timing_table(speech, recordings, read),
        clinical_timing(speech, recordings, read, connected),
        _words_right(speech, read),
    ]
    if "voice" in speech.study.acoustics:
        parts.append(pd.DataFrame(read(speech.acoustics("voice"), None)).filter(list(PROMPTED)))
    table = pd.concat(parts, axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    shown = [key for key in PROMPTED if key in table or key not in WHISPER_SCORES.columns]
    factors = [100 if PROMPTED[key].unit == "%" else 1 for key in shown]
    return (table.reindex(columns=shown) * factors).assign(
        connected=np.array(connected, float),
        words=[max(1.0, length(text, language)) for text in recordings.text],
        speech_s=table.speech_s,
    )


def of_speakers(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per speaker. The word list's columns are there only where someone has single words."""
    table = of_recordings(speech, recordings, read)
    keys = [key for key in PROMPTED if key in table]
    if not table.connected.all():
        keys += [key for key in WORD_LISTS if key.partition(".")[2] in table]
    rows = {}
    for speaker, own in table.groupby(recordings.speaker.to_numpy()):
        takes = [dict(zip(table.columns, row, strict=True)) for row in own.to_numpy()]
        rows[speaker] = [pooled(key, takes) for key in keys]
    return pd.DataFrame(list(rows.values()), list(rows), keys)


def intonation_of(speech: Speech) -> FeatureSet:
    """What the acoustics named "voice" are, in prompted speech."""
    function = "dysgrade.features.prompted.intonation.intonation"
    settings = {"language": speech.study.language}
    return FeatureSet("voice", 3, function, settings, inputs=(speech.spans,), reads_text=True)


def language_notes(language: str) -> list[str]:
    """Why a measure is empty, or means something else, in this language."""
    if language in UNSPACED:
        return [f"Words and syllables are not counted in '{language}', which writes no spaces."]
    if language == "en":
        return []
    scale = "Outside English, even a healthy speaker gets under 100 % of the words right."
    if language in NUCLEI:
        return [f"{scale} A prompt with a figure has no syllable rate."]
    return [f"{scale} Syllables cannot be counted in '{language}', so they have no rate."]


def _words_right(speech: Speech, read: Reader) -> pd.DataFrame:
    """From a transcript where a CTC recogniser gives one, and else from Whisper's first choices."""
    language, shares = speech.study.language, []
    if language in UNSPACED:
        return pd.DataFrame()
    for encoder in sorted(
        speech.study.encoders, key=lambda e: speech.checkpoints[e.name].is_whisper
    ):
        if speech.checkpoints[encoder.name].is_whisper:
            rows = read(speech.encoder_pass(encoder), ["token_words", "token_top"])
            shares = list(map(among_top_tokens, rows))
        else:
            rows = read(speech.recognisers[encoder.name], ["prompt", "heard"])
            shares = [in_transcript(row["prompt"], row["heard"], language) for row in rows]
        if np.isfinite(shares).any():
            break
    return pd.DataFrame({"words_right": shares}, dtype=float)
