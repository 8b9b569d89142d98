"""The measures of prompted speech that a person reads."""

import pandas as pd

from dysgrade.features.catalogue import PROMPTED
from dysgrade.features.feature_set import Reader
from dysgrade.features.prompted.timing import timing_table
from dysgrade.features.recognisers.columns import WHISPER_SCORES
from dysgrade.features.speech import Speech


def of_recordings(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per recording. Each measure is from the first recogniser that gave it."""
    scores = speech.recogniser_scores(read).values()
    table = pd.concat([*scores, timing_table(speech, recordings, read)], axis=1)
    shown = [key for key in PROMPTED if key in table or key not in WHISPER_SCORES.columns]
    factors = [100 if PROMPTED[key].unit == "%" else 1 for key in shown]
    return table.loc[:, ~table.columns.duplicated()].reindex(columns=shown) * factors


def of_speakers(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per speaker."""
    return of_recordings(speech, recordings, read).groupby(recordings.speaker).mean()
