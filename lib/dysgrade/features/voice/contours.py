"""A recording's level, pitch and timbre every 10 ms: what tells an attempt from other sounds."""

from dataclasses import dataclass

import numpy as np
import parselmouth

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.levels import FRAME, FRAME_RATE, frame_levels, has_quiet_ends, noise_level
from dysgrade.audio.timbre import SAME, likeness, shapes
from dysgrade.features.voice.contents import Other
from dysgrade.features.voice.phonation import Run, find_sounds, runs
from dysgrade.features.voice.pitch import HISS_HZ, HISS_STRENGTH

PITCH_HZ = (40.0, 1100.0)
PITCH_STEP_S = 0.02
SILENCE = 0.003  # of the peak; at Praat's 0.03 a cough would silence a soft voice
SHORTEST = SAMPLE_RATE // 10  # samples
SHORTEST_SOUND = 15  # frames
VOICED_SHARE = 0.3  # a breath or a cough has less
CHANGE_FRAMES = 12  # about a speech sound
FEWEST_BACKGROUND_FRAMES = 20
DIGITAL_SILENCE_DB = -110.0


@dataclass(frozen=True)
class Contours:
    level: np.ndarray  # dB
    f0: np.ndarray  # Hz, rough; 0 without voice
    shapes: np.ndarray  # (frames, bands)

    def sounds(self) -> list[Run]:
        """Each unbroken sound."""
        quietest = self.level < noise_level(self.level) + 2
        noisy = has_quiet_ends(self.level) and np.mean(self.f0[quietest] > 0) < VOICED_SHARE
        return find_sounds(self.level, bool(noisy))

    def voiced(self, run: Run) -> bool:
        return bool(np.mean(self.f0[slice(*run)] > 0) >= VOICED_SHARE)

    def pitch(self, run: Run) -> float:
        """The median in Hz, or NaN without voice."""
        f0 = self.f0[slice(*run)]
        return float(np.median(f0[f0 > 0])) if self.voiced(run) else np.nan

    def loudness(self, run: Run) -> float:
        return float(np.median(self.level[slice(*run)]))

    def shape(self, run: Run) -> np.ndarray:
        return np.median(self.shapes[slice(*run)], axis=0)

    def change(self, run: Run) -> float:
        """How far the timbre typically moves in the time of a speech sound, in dB."""
        own = self.shapes[slice(*run)]
        lag = min(CHANGE_FRAMES, len(own) // 2)
        return float(np.median((own[lag:] - own[: len(own) - lag]).std(axis=1)))

    def held_share(self, run: Run) -> float:
        """The share of frames with the run's usual timbre."""
        return float(np.mean(likeness(self.shapes[slice(*run)], self.shape(run)) > SAME))

    def other_sounds(self, sounds: list[Run]) -> list[tuple[Run, Other]]:
        """What these sounds, which are no attempt, seem to be. Clicks are not worth naming."""
        return [
            (run, Other.SPEECH if self.voiced(run) else Other.NOISE)
            for run in sounds
            if run[1] - run[0] >= SHORTEST_SOUND
        ]

    def background(self, occupied: list[Run]) -> float:
        """The level in dB where there is neither voice nor any of these sounds, or NaN."""
        free = (self.f0 == 0) & (self.level > DIGITAL_SILENCE_DB)
        for start, end in occupied:
            free[start:end] = False
        if not any(end - start >= FEWEST_BACKGROUND_FRAMES for start, end in runs(free)):
            return np.nan
        return float(np.percentile(self.level[free], 30))  # under echoes and breaths


def contours_of(audio: np.ndarray) -> Contours:
    """The contours of at least SHORTEST samples."""
    level = frame_levels(audio)
    pitch = as_sound(audio).to_pitch_ac(
        PITCH_STEP_S, PITCH_HZ[0], silence_threshold=SILENCE, pitch_ceiling=PITCH_HZ[1]
    )
    times = (np.arange(len(level)) + 0.5) / FRAME_RATE
    nearest = np.rint((times - pitch.x1) / pitch.dx).astype(int)
    frames = pitch.selected_array.take(nearest, mode="clip")
    hiss = (frames["frequency"] > HISS_HZ) & (frames["strength"] < HISS_STRENGTH)
    f0 = np.where(hiss, 0, frames["frequency"])
    return Contours(level, f0, shapes(audio, FRAME))


def as_sound(audio: np.ndarray) -> parselmouth.Sound:
    return parselmouth.Sound(audio.astype(np.float64) - audio.mean(), SAMPLE_RATE)
