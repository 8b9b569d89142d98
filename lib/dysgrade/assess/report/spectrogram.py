"""A coarse spectrogram with pitch, to be looked at and not measured."""

import numpy as np
import parselmouth

from dysgrade.assess.records import Spectrogram
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.spectra import decibels

LONGEST_S, LEAD_S = 10.0, 0.5
COLUMNS = 480
WINDOW, TRANSFORM = 128, 256  # samples: wide-band, so that formants show
RANGE_DB = 55.0
PITCH_HZ = (60.0, 500.0)
PITCH_POINTS = 160
PRE_EMPHASIS = 0.95


def spectrogram_of(audio: np.ndarray, speech_start_s: float) -> Spectrogram:
    """The spectrogram of a recording or, if that is long, of the start of its speech."""
    longest = round(LONGEST_S * SAMPLE_RATE)
    first = max(0, min(round((speech_start_s - LEAD_S) * SAMPLE_RATE), len(audio) - longest))
    part = audio[first : first + longest]
    emphasised = part[1:] - PRE_EMPHASIS * part[:-1]
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW)
    frames = windows[np.linspace(0, len(windows) - 1, 4 * COLUMNS).astype(int)]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW), TRANSFORM)) ** 2
    levels = decibels(power.reshape(COLUMNS, 4, -1).mean(axis=1)).T
    seconds = len(part) / SAMPLE_RATE
    sound = parselmouth.Sound(part.astype(float), SAMPLE_RATE)
    pitch = sound.to_pitch(max(0.01, seconds / PITCH_POINTS), *PITCH_HZ)
    hertz = pitch.selected_array["frequency"]
    return Spectrogram(
        darkness=(255 * (1 + (levels - levels.max()) / RANGE_DB).clip(0)).astype(np.uint8),
        start_s=first / SAMPLE_RATE,
        seconds=seconds,
        pitch_s=pitch.xs(),
        pitch_hz=np.where(hertz > 0, hertz, np.nan),
    )
