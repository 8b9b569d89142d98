"""The noise behind a take that was cut from a longer file, and so has no quiet of its own."""

from dataclasses import replace
from math import isfinite

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dysgrade.assess.records import Take
from dysgrade.assess.sources import Decoder
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import UnusableAudio
from dysgrade.audio.spectra import HOP, decibels, mel_power

SHORTEST_LEAD_S, LONGEST_LEAD_S = 0.3, 5.0
QUIET_FRAMES = 15  # about the shortest pause between two items


def with_background(take: Take, audio: np.ndarray, decode: Decoder) -> Take:
    """The take, with any missing `snr_db` from the quietest moment of the seconds before it."""
    if take.reason or isfinite(take.snr_db) or take.offset_s < SHORTEST_LEAD_S:
        return take
    start = max(0.0, take.offset_s - LONGEST_LEAD_S)
    try:
        lead = decode(replace(take.recording, start=start, end=take.offset_s)).resampled()
    except UnusableAudio:  # digital silence says nothing of the room
        return take
    first, last = (round(s * SAMPLE_RATE / HOP) for s in (take.speech_start_s, take.speech_end_s))
    speech = mel_power(audio).sum(axis=1)[first : last + 1].mean()
    noise = sliding_window_view(mel_power(lead).sum(axis=1), QUIET_FRAMES).mean(axis=1).min()
    return replace(take, snr_db=float(decibels(speech) - decibels(noise)))
