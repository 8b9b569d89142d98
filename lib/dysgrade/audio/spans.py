"""Where the speech is, how good the recording is, and what the rest of it sounds like."""

from collections.abc import Callable

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.audio.spectra import BANDS, HOP, decibels, mel_power

MARGINS_MS = {"tight": 30, "wide": 150}
SHORTEST_SPEECH_MS = 100
FEWEST_NOISE_FRAMES = 5
BACKGROUND_RANGE_DB = 6

Segments = list[tuple[int, int]]


def describe_spans(audio: np.ndarray, segments: Callable[[int], Segments]) -> Row:
    """The speech's tight and wide spans, its pauses, and measures of what lies around it.

    `segments` takes a margin in ms. Without speech, the spans are the whole recording.
    """
    row: Row = {}
    for name, margin in MARGINS_MS.items():
        found = segments(margin)
        usable = found and found[-1][1] - found[0][0] >= SHORTEST_SPEECH_MS * SAMPLE_RATE / 1000
        start, end = (found[0][0], found[-1][1]) if usable else (0, len(audio))
        row |= {f"{name}_start": start, f"{name}_end": end}
        row.setdefault("fallback", not usable)
    pauses = np.diff(np.ravel(segments(0)))[1::2] / SAMPLE_RATE
    return row | {"pauses": len(pauses), "pause_s": float(pauses.sum())} | _quality(audio, row)


def _quality(audio: np.ndarray, spans: Row) -> Row:
    power = mel_power(audio)
    centres = np.arange(len(power)) * HOP
    outside = (centres < spans["wide_start"]) | (centres > spans["wide_end"])
    inside = (centres >= spans["tight_start"]) & (centres <= spans["tight_end"])
    noise_db, nonspeech = np.nan, np.full(BANDS, np.nan)
    if outside.sum() >= FEWEST_NOISE_FRAMES:
        # The detector misses more of impaired speech. Left in, that would pass for a confound.
        levels = decibels(power[outside].sum(axis=1))
        background = levels <= np.percentile(levels, 10) + BACKGROUND_RANGE_DB
        noise_db = float(np.median(levels[background]))
        nonspeech = np.median(decibels(power[outside][background]), axis=0)
    return {
        "noise_db": noise_db,
        "snr_db": float(decibels(power[inside].sum(axis=1).mean())) - noise_db,
        "clipped": float(np.mean(np.abs(audio) >= 0.999)),
        "nonspeech": nonspeech.astype(np.float32),
    }
