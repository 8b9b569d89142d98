"""The audio that a whole-recording feature hears of a vowel or a syllable train."""

import numpy as np

from dysgrade.audio.clip import Clip
from dysgrade.audio.hum import without_hum


def heard_audio(clip: Clip) -> np.ndarray:
    """The attempt that the clip's `speech` input names, without hum; with no such input, all."""
    if (speech := clip.known.get("speech")) is None:
        return clip.audio
    audio = without_hum(clip.audio) if speech["hum_hz"] else clip.audio
    return audio[speech["heard_start"] : speech["heard_end"]]
