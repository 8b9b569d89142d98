"""Tell a sustained vowel and a syllable train from speech, to find them in a whole visit."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.hum import without_hum
from dysgrade.audio.levels import FRAME_RATE
from dysgrade.audio.timbre import SAME, vowel_fits
from dysgrade.features.voice.attempts.trains import sameness, train_attempts
from dysgrade.features.voice.attempts.vowels import LONGEST_SYLLABLE, find_holds
from dysgrade.features.voice.contours import Contours, contours_of
from dysgrade.features.voice.phonation import Run, in_samples
from dysgrade.features.voice.syllables import find_syllables

SHORTEST_VOWEL_S, SHORTEST_TRAIN_S = 0.8, 2.1
HELD_SHARE, DRIFT_DB = 0.85, 2.6
LEAST_RESONANCE_DB, LEAST_FIT = 2.5, 0.25  # a hiss or a fan has neither
FEWEST_SYLLABLES = 5
SAME_SHARE, DIP_DB, UNEVENNESS = 0.75, 6.0, 0.2


@dataclass(frozen=True)
class VocalTask:
    kind: Literal["vowel", "train"]
    start: int  # samples
    end: int
    fits: dict[str, float] = field(default_factory=dict)  # a vowel's likeness to each, -1 to 1

    @property
    def vowel(self) -> str:
        """The likeliest vowel, or '' for a train. Neighbours such as /a/ and /o/ are confused."""
        return max(self.fits, key=self.fits.__getitem__, default="")


def find_vocal_tasks(audio: np.ndarray) -> list[VocalTask]:
    """The sustained vowels and syllable trains in a stretch of audio, in order. Speech gives none.

    A stretch should hold one item or a few, since its syllables are judged against one another.
    """
    if len(audio) < SHORTEST_VOWEL_S * SAMPLE_RATE or not np.ptp(audio):
        return []
    audio = without_hum(audio)
    contours = contours_of(audio)
    trains = _trains(audio, contours)
    vowels = [
        vowel
        for vowel in _vowels(contours, len(audio))
        if not any(vowel.start < train.end and train.start < vowel.end for train in trains)
    ]
    return sorted(trains + vowels, key=lambda task: task.start)


def _vowels(contours: Contours, length: int) -> list[VocalTask]:
    found = []
    for hold in find_holds(contours)[0]:
        shape = contours.shape(hold.core)
        fits = vowel_fits(shape)
        if (
            hold.core[1] - hold.core[0] >= SHORTEST_VOWEL_S * FRAME_RATE
            and _held(contours, hold.core)
            and shape.std() > LEAST_RESONANCE_DB
            and max(fits.values()) > LEAST_FIT
        ):
            found.append(VocalTask("vowel", *in_samples(hold.run, length), fits))
    return found


def _held(contours: Contours, run: Run) -> bool:
    """A vowel keeps its timbre, or lasts longer than a syllable and drifts slowly."""
    drifts = run[1] - run[0] >= LONGEST_SYLLABLE and contours.change(run) < DRIFT_DB
    return drifts or contours.held_share(run) >= HELD_SHARE


def _trains(audio: np.ndarray, contours: Contours) -> list[VocalTask]:
    syllables = find_syllables(audio, contours)
    if len(syllables.onsets) < FEWEST_SYLLABLES:
        return []
    alike, found = sameness(contours, syllables), []
    for start, end in train_attempts(contours, syllables)[0]:
        own = (syllables.frames[:, 0] >= start) & (syllables.frames[:, 0] < end)
        if own.sum() < FEWEST_SYLLABLES or end - start < SHORTEST_TRAIN_S * FRAME_RATE:
            continue
        onsets = syllables.onsets[own]
        cycles = onsets[3:] - onsets[:-3]  # even in pa-ta-ka, whose syllables differ in length
        if (
            np.mean(alike[own] > SAME) >= SAME_SHARE
            and np.median(syllables.dips[own]) > DIP_DB
            and np.median(np.abs(np.log(cycles / np.median(cycles)))) < UNEVENNESS
        ):
            found.append(VocalTask("train", *in_samples((start, end), len(audio))))
    return found
