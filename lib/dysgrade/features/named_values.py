"""Every stored value of a recording under a name of its own, for use outside this package."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.feature_set import Reader, matrix
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.timing import timing_table
from dysgrade.features.recognisers.columns import LAYER_GROUPS
from dysgrade.features.speech import Speech
from dysgrade.features.voice.profile import BETWEEN_VOWELS

_FUNCTIONALS = ("mean", "sd", "p10", "p50", "p90")
_SEGMENTAL = (
    *(f"{kind}{n}" for kind in ("mfcc", "delta", "delta_delta") for n in range(13)),
    *("f1_hz", "f2_hz", "f3_hz", "hnr_db"),
)
_SUPRASEGMENTAL = ("f0_semitones", "voicing", "intensity_db")
_SPECTRAL = (
    *(f"{kind}{n}" for kind in ("mfcc", "delta") for n in range(20)),
    *("zero_crossing_rate", "centroid_hz", "bandwidth_hz", "roll_off_hz", "rms"),
)
SEGMENTAL = [f"{track}.{of}" for track, of in product(_SEGMENTAL, _FUNCTIONALS)]
SUPRASEGMENTAL = [
    *(f"{track}.{of}" for track, of in product(_SUPRASEGMENTAL, _FUNCTIONALS)),
    *("tight_span_s", "wide_span_s", "voiced_share", "f0_range_semitones"),
]
SPECTRAL = [f"{track}.{of}" for of, track in product(("mean", "sd"), _SPECTRAL)]
_TRACKS = {"segmental": SEGMENTAL, "suprasegmental": SUPRASEGMENTAL}


def named_features(speech: Speech, recordings: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """A row per recording, with columns such as "segmental.f2_hz.p90". It holds no states."""
    groups = _groups(speech, recordings, read)
    return pd.concat([table.add_prefix(f"{group}.") for group, table in groups], axis=1)


def named_states(speech: Speech, read: Reader) -> Iterator[pd.DataFrame]:
    """A table for each encoder's groups of layers, with columns such as "base.late.mean_0"."""
    for encoder in speech.study.encoders:
        is_whisper = speech.checkpoints[encoder.name].is_whisper
        for group in ["upper"] if is_whisper else [*LAYER_GROUPS, "last"]:
            values = matrix(read, speech.encoder_pass(encoder), group)
            statistics = ["mean"] if group == "last" else ["mean", "sd"]
            units = product(statistics, range(values.shape[1] // len(statistics)))
            names = [f"{encoder.name}.{group}.{of}_{unit}" for of, unit in units]
            yield pd.DataFrame(values, columns=names)


def _groups(
    speech: Speech, recordings: pd.DataFrame, read: Reader
) -> Iterator[tuple[str, pd.DataFrame]]:
    spans = _numbers(rows := read(speech.spans, None))
    edges = [name for name in spans if name.endswith(("_start", "_end"))]
    spans[edges] /= SAMPLE_RATE
    yield "speech", spans.rename(columns={edge: f"{edge}_s" for edge in edges})
    yield "nonspeech", _vectors(rows, "nonspeech").add_prefix("band")
    for name in speech.study.acoustics:
        if name == "tracks":
            rows = read(speech.acoustics(name), [f"{track}_functionals" for track in _TRACKS])
            yield from ((t, _vectors(rows, f"{t}_functionals", _TRACKS[t])) for t in _TRACKS)
        elif "values" in (rows := read(speech.acoustics(name), None))[0]:
            names = _egemaps_names() if name == "egemaps" else {"spectral": SPECTRAL}.get(name)
            yield name, _vectors(rows, "values", names)
        else:
            yield name, _numbers(rows)
    for encoder, scores in speech.recogniser_scores(read).items():
        yield f"recogniser.{encoder}", scores
    if isinstance(speech, PromptedSpeech):
        yield "timing", timing_table(speech, recordings, read)
        yield "measure", speech.recording_measures(recordings, read)
    else:
        between = speech.speaker_measures(recordings, read).filter(list(BETWEEN_VOWELS))
        yield "speaker", between.reindex(recordings.speaker).reset_index(drop=True)


def _numbers(rows: Sequence[Row]) -> pd.DataFrame:
    names = [name for name, value in rows[0].items() if isinstance(value, int | float)]
    return pd.DataFrame(rows, columns=names).astype(float)


def _vectors(rows: Sequence[Row], column: str, names: Sequence[str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(np.stack([row[column] for row in rows]), columns=names)


def _egemaps_names() -> list[str]:
    from dysgrade.features.voice.descriptors import _smile

    return list(_smile().feature_names)
