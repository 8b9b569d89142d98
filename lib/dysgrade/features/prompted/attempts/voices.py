"""How unlike two voices in one recording are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import parselmouth
import scipy.fft
from scipy.spatial.distance import cdist

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.spectra import decibels
from dysgrade.features.prompted.pieces import FRAME_S
from dysgrade.features.prompted.reference import dtw_distances

PITCH_RANGE_HZ = 60.0, 500.0
SHORTEST_SAMPLES = SAMPLE_RATE // 10  # Praat refuses less than three periods
COEFFICIENTS = 19
SPECTRUM_RANGE_DB = 50.0
FEWEST_FRAMES, MOST_FRAMES = 5, 400
OWN_SEMITONES, MOST_SEMITONES, PITCH_WEIGHT = 2.0, 5.0, 0.035
OCTAVE_SLIP = 1.5  # semitones: creak, and the tracker's errors, move one voice by an octave
OWN_STATE_DISTANCE, UNRELATED_STATES, STATE_WEIGHT = 0.55, 1.0, 0.4


@dataclass(frozen=True)
class Voices:
    """A row for each frame."""

    semitones: np.ndarray  # NaN without voice
    cepstra: np.ndarray
    encode: Callable[[], np.ndarray] | None

    @cached_property
    def states(self) -> np.ndarray | None:
        """The encoder's, and zero where it did not listen."""
        return self.encode() if self.encode else None

    def distance(self, one: np.ndarray, other: np.ndarray, of_interest: float = 0) -> float:
        """About 0.8 between two sets of frames in one voice, and 0 where either has too few.

        Each frame of the shorter set is compared with its nearest in the longer, since means
        differ as much with the words as with the voice. A distance that cannot reach the least
        one `of_interest` is given without the states, which cost a pass of the encoder.
        """
        a, b = sorted((_thinned(one), _thinned(other)), key=len)
        if len(a) < FEWEST_FRAMES:
            return 0.0
        x, y = self.cepstra[a], self.cepstra[b]
        spread = np.vstack([x - x.mean(axis=0), y - y.mean(axis=0)]).std(axis=0) + 1e-6
        timbre = np.sqrt(cdist(x / spread, y / spread, "sqeuclidean").min(axis=1).mean() / len(x.T))
        plain = float(timbre + PITCH_WEIGHT * self._pitch(a, b))
        if plain + STATE_WEIGHT * (UNRELATED_STATES - OWN_STATE_DISTANCE) < of_interest:
            return plain
        return plain + STATE_WEIGHT * self._states(a, b)

    def warped(self, one: np.ndarray, other: np.ndarray) -> float:
        """How far the encoder's states are from being the same sounds in the same order.

        1 is what the frames give in any order, and is also the answer without states.
        """
        p, q = self._unit(_thinned(one)), self._unit(_thinned(other))
        if min(len(p), len(q)) < FEWEST_FRAMES:
            return 1.0
        return float(dtw_distances(p, [q])[0] / max(1 - p.mean(axis=0) @ q.mean(axis=0), 1e-6))

    def _pitch(self, a: np.ndarray, b: np.ndarray) -> float:
        x, y = (tones[np.isfinite(tones)] for tones in (self.semitones[a], self.semitones[b]))
        if min(len(x), len(y)) < FEWEST_FRAMES:
            return 0.0
        step = abs(np.median(x) - np.median(y))
        if abs(step - 12) < OCTAVE_SLIP:
            return 0.0
        return float(np.clip(step - OWN_SEMITONES, 0, MOST_SEMITONES))

    def _states(self, a: np.ndarray, b: np.ndarray) -> float:
        p, q = self._unit(a), self._unit(b)
        if min(len(p), len(q)) < FEWEST_FRAMES:
            return 0.0
        return float(1 - (p @ q.T).max(axis=1).mean() - OWN_STATE_DISTANCE)

    def _unit(self, frames: np.ndarray) -> np.ndarray:
        if self.states is None:
            return np.zeros((0, 0))
        states = self.states[frames].astype(np.float32)
        states = states[states.any(axis=1)]
        return states / np.linalg.norm(states, axis=1, keepdims=True)


def _thinned(frames: np.ndarray) -> np.ndarray:
    return frames[:: len(frames) // MOST_FRAMES + 1]


def voices_of(
    audio: np.ndarray, power: np.ndarray, states: Callable[[], np.ndarray] | None
) -> Voices:
    """`power` is the recording's `mel_frames`."""
    padded = np.pad(audio.astype(np.float64), (0, max(0, SHORTEST_SAMPLES - len(audio))))
    pitch = parselmouth.Sound(padded, SAMPLE_RATE).to_pitch(FRAME_S, *PITCH_RANGE_HZ)
    nearest = np.arange(len(power)) - round(pitch.x1 / FRAME_S)
    hertz = pitch.selected_array["frequency"].take(nearest, mode="clip")
    levels = decibels(power)
    levels = np.maximum(levels, levels.max(axis=1, keepdims=True) - SPECTRUM_RANGE_DB)
    cepstra = scipy.fft.dct(levels, norm="ortho")[:, 1 : COEFFICIENTS + 1]
    return Voices(12 * np.log2(np.where(hertz > 0, hertz, np.nan)), cepstra, states)
