"""The stretches of sound in a recording, on the encoder's frames.

They come from the level alone, because the speech detector misses much of impaired speech.
"""

import numpy as np
from scipy.ndimage import median_filter

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.spectra import HOP, decibels, mel_power
from dysgrade.features.encoders.states import FRAME_HOP

FRAME_S = FRAME_HOP / SAMPLE_RATE
PAUSE_FRAMES = 10
SHORTEST_FRAMES = 5  # anything briefer is a click
RISE_DB = 6.0  # above the background
RANGE_DB = 28.0  # below the loudest sound
RUMBLE_BANDS = 2  # under 100 Hz


def mel_frames(audio: np.ndarray) -> np.ndarray:
    """(frames, bands) of power."""
    step = FRAME_HOP // HOP
    power = mel_power(np.pad(audio, (0, max(0, FRAME_HOP - len(audio)))))
    return power[: len(power) // step * step].reshape(-1, step, power.shape[1]).mean(axis=1)


def sounding(power: np.ndarray) -> np.ndarray:
    """Which frames stand out from the background. None does in steady noise or hum."""
    total = power[:, RUMBLE_BANDS:].sum(axis=1)
    levels = median_filter(decibels(total), 2 * (SHORTEST_FRAMES // 2) + 1, mode="mirror")
    recorded = levels[power.any(axis=1)]  # digital silence is no background
    if not len(recorded):
        return np.zeros(len(levels), dtype=bool)
    return levels > max(np.percentile(recorded, 5) + RISE_DB, recorded.max() - RANGE_DB)


def pieces_of(sound: np.ndarray) -> np.ndarray:
    """(pieces, 2): the first frame of each stretch between pauses, and the one after its last."""
    frames = np.flatnonzero(sound)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE_FRAMES) + 1)
    found = [(run[0], run[-1] + 1) for run in runs if len(run) >= SHORTEST_FRAMES]
    return np.array(found, dtype=int).reshape(-1, 2)
