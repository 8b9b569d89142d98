"""Speech that the detector misses. It can keep just a scrap of a slurred, breathy sentence, whose
rate and score would then flatter the speaker.
"""

import numpy as np
import scipy

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.levels import FRAME, FRAME_RATE, frame_levels, noise_level
from dysgrade.audio.spans import Segments

LOUD_RANGE_DB, OVER_NOISE_DB = 20, 12
LEAST_MISSED_S, LEAST_MISSED_SHARE = 0.5, 0.2
LEAST_VOICED_SHARE = 0.3  # a door or a chair has no pitch
SHORTEST_FRAMES = 10  # of a sound, and of a pause


def missed_speech(audio: np.ndarray, found: Segments) -> Segments:
    """The stretches of loud sound, if the detector left much of it out and that has a voice."""
    level = frame_levels(audio)
    loud = level > max(np.percentile(level, 98) - LOUD_RANGE_DB, noise_level(level) + OVER_NOISE_DB)
    missed = loud.copy()
    for start, end in found:
        missed[start // FRAME : -(-end // FRAME)] = False
    if not found or missed.sum() < max(
        LEAST_MISSED_S * FRAME_RATE, LEAST_MISSED_SHARE * loud.sum()
    ):
        return []
    shortest, voiced = np.ones(SHORTEST_FRAMES), _voiced(audio, len(level))
    sounds = scipy.ndimage.binary_opening(
        loud | scipy.ndimage.binary_closing(loud, shortest), shortest
    )
    runs = (run for (run,) in scipy.ndimage.find_objects(scipy.ndimage.label(sounds)[0]))
    return [
        (r.start * FRAME, r.stop * FRAME) for r in runs if voiced[r].mean() >= LEAST_VOICED_SHARE
    ]


def joined(segments: Segments) -> Segments:
    """The segments in order, with those that overlap or nearly touch made one."""
    merged: Segments = []
    for start, end in sorted(segments):
        if merged and start - merged[-1][1] < SHORTEST_FRAMES * FRAME:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _voiced(audio: np.ndarray, frames: int) -> np.ndarray:
    import parselmouth

    sound = parselmouth.Sound(audio.astype(float), SAMPLE_RATE)
    pitch = sound.to_pitch_ac(1 / FRAME_RATE, voicing_threshold=0.3)
    times = (np.arange(frames) + 0.5) / FRAME_RATE
    return np.interp(times, pitch.xs(), pitch.selected_array["frequency"] > 0) > 0.5
