"""How much the pitch moves in connected speech."""

from math import nan

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.prompted.counting import is_connected
from dysgrade.features.voice.contours import as_sound
from dysgrade.features.voice.pitch import PITCH_STEP_S, USUAL_F0_HZ
from dysgrade.features.voice.resonance import robust_sd

LEAST_VOICE_S = 0.5
LEAST_VOICED_SHARE = 0.15  # with less, what Praat finds is in a whisper's noise
RANGE_RATIO = 1.8  # about the median: less than an octave, so that the track cannot jump one


def intonation(clip: Clip, language: str) -> Row:
    """The `pitch_variation` in semitones, or NaN in single words and with too little voice."""
    audio = clip.span()
    if not is_connected(clip.text, language) or len(audio) < LEAST_VOICE_S * SAMPLE_RATE:
        return {"pitch_variation": nan}
    sound, (lowest, highest) = as_sound(audio), USUAL_F0_HZ
    fewest = max(LEAST_VOICE_S, LEAST_VOICED_SHARE * sound.duration) / PITCH_STEP_S
    for _ in range(2):  # the second search is in the speaker's own range
        f0 = sound.to_pitch_ac(PITCH_STEP_S, lowest, pitch_ceiling=highest).selected_array
        if len(voiced := f0["frequency"][f0["frequency"] > 0]) < fewest:
            return {"pitch_variation": nan}
        lowest, highest = np.median(voiced) / RANGE_RATIO, np.median(voiced) * RANGE_RATIO
    return {"pitch_variation": robust_sd(12 * np.log2(voiced))}
