"""The named conditions under which a study's recordings are copied."""

import zlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dysgrade.audio.clip import Clip
from dysgrade.audio.conditions.degrading import Degradation, random_degradation

TRAINING = "training"  # a random degradation for each recording


@dataclass(frozen=True)
class Stress:
    title: str
    family: Literal["noise", "room", "band"]
    degradation: Degradation


# Each family goes from its mildest to its worst.
STRESSES = {
    "noise_30": Stress("noise at 30 dB", "noise", Degradation(snr_db=30)),
    "noise_15": Stress("noise at 15 dB", "noise", Degradation(snr_db=15)),
    "noise_5": Stress("noise at 5 dB", "noise", Degradation(snr_db=5)),
    "room": Stress("a room of 0.4 s", "room", Degradation(reverberation_s=0.4, direct_db=3)),
    "hall": Stress("a hall of 1 s", "room", Degradation(reverberation_s=1.0, direct_db=-3)),
    "telephone": Stress("the telephone band", "band", Degradation(band_hz=(300, 3400))),
}


def degraded_clip(clip: Clip, condition: str, digest: str) -> Clip:
    """The clip under `TRAINING` or one of `STRESSES`, seeded by its recording's digest."""
    rng = np.random.default_rng(zlib.crc32(f"{condition} {digest}".encode()))
    chosen = random_degradation(rng) if condition == TRAINING else STRESSES[condition].degradation
    return replace(clip, audio=chosen(clip.audio, rng))
