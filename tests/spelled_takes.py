"""Takes are built from voices of known pitch and timbre, with posteriors that spell set words."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.signal import lfilter

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.recognisers.ctc import Alphabet
from tiny_encoder import VOCABULARY

ALPHABET = Alphabet({token.upper(): index for index, token in enumerate(VOCABULARY)}, 0)
PATIENT, CLINICIAN = (110, 1.0), (170, 1.35)  # pitch, and the scale of the formants
GAP = 30  # frames


@dataclass(frozen=True)
class Said:
    heard: str  # "_" takes a letter's time, and is not heard
    voice: tuple = PATIENT
    certainty: float = 0.99
    pace: int = 4  # frames a letter


def mumble(letters, voice=PATIENT):
    return Said("_" * letters, voice, pace=6)


@cache
def sound_of(voice, frames, vowel):
    pitch, scale = voice
    x = np.diff(np.arange(frames * FRAME_HOP + 1) * pitch // SAMPLE_RATE).astype(float)
    for hertz in ((700, 1200, 2500), (300, 2200, 2900), (450, 900, 2400))[vowel]:
        x = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * scale * hertz / SAMPLE_RATE), 0.94], x)
    return 0.05 * (x - x.mean()) / x.std()


def take(*parts, undetected=False):
    """The clip, its posteriors, and the sample at which each part starts."""
    waves, rows, starts = [np.zeros(GAP * FRAME_HOP)], [], []
    for part in parts:
        starts.append(sum(map(len, waves)))
        for index, letter in enumerate(part.heard.replace(" ", "|")):
            waves.append(sound_of(part.voice, part.pace, index % 3))
            rows += [(ALPHABET.ids.get(letter, 0), part.certainty), *[(0, 1.0)] * (part.pace - 1)]
        waves.append(np.zeros(GAP * FRAME_HOP))
        rows += [(0, 1.0)] * GAP
    posteriors = np.full((len(rows) - GAP, len(VOCABULARY)), 1e-6)
    for frame, (symbol, certainty) in enumerate(rows[:-GAP]):
        posteriors[frame, 0] += 1 - certainty
        posteriors[frame, symbol] = certainty
    audio = np.concatenate(waves)
    audio += 1e-4 * np.random.default_rng(0).standard_normal(len(audio))
    return clip_of(audio, GAP * FRAME_HOP, undetected), np.log(posteriors), starts


def clip_of(audio, margin=0, undetected=True):
    speech = {"tight_start": margin, "tight_end": len(audio) - margin, "fallback": undetected}
    return Clip(audio.astype(np.float32), known={"speech": speech})
