"""A recording as a row of pieces between pauses, and what can be asked of any run of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dysgrade.audio.spectra import decibels
from dysgrade.features.prompted.attempts.matching import credits, letters_of, matched, worth_until
from dysgrade.features.prompted.attempts.voices import Voices, voices_of
from dysgrade.features.prompted.pieces import FRAME_S, RUMBLE_BANDS, SHORTEST_FRAMES
from dysgrade.features.recognisers.ctc import Alphabet

EDGE_LETTERS, EDGE_SLACK = 6, 2
WHISPER_S, WHISPER_POWER = 0.3, 0.1  # longer and louder, against the loudest piece, than a breath
MASKING_POWER = 0.003
# No voice stops so fast by itself: from within this much of its loudest, by so much, in 40 ms.
LOUD_DB, FALL_DB, FALL_FRAMES = 24.0, 25.0, 2
LOUD_AT_THE_END_DB = 12.0  # files are often trimmed close to the speech


@dataclass(frozen=True)
class Take:
    """Arrays have a row for each frame of the whole recording. A `run` is a range of pieces."""

    audio: np.ndarray
    power: np.ndarray
    sound: np.ndarray
    pieces: np.ndarray
    detected: np.ndarray  # the detector's span
    log_posteriors: np.ndarray  # blank where the recogniser did not listen
    states: Callable[[], np.ndarray] | None  # asked for only where voices are compared
    alphabet: Alphabet
    prompt: str  # in spoken form

    @cached_property
    def cuts(self) -> np.ndarray:
        """The frames that part the pieces, midway through each pause, and both ends."""
        middles = (self.pieces[:-1, 1] + self.pieces[1:, 0]) // 2
        return np.array([0, *middles, len(self.power)])

    @cached_property
    def credit(self) -> np.ndarray:
        return credits(self.log_posteriors)

    @cached_property
    def onsets(self) -> np.ndarray:
        """Where each heard letter begins."""
        best = self.log_posteriors.argmax(axis=1)
        letters = [i for token, i in self.alphabet.ids.items() if token.isalnum()]
        return np.isin(best, letters) & (np.diff(best, prepend=-1) != 0)

    @cached_property
    def target(self) -> np.ndarray:
        return self.spell(self.prompt)

    @cached_property
    def voices(self) -> Voices:
        return voices_of(self.audio, self.power, self.states)

    def spell(self, text: str) -> np.ndarray:
        return np.array([self.alphabet.ids[x] for word in text.split() for x in letters_of(word)])

    def frames(self, run: range) -> slice:
        return slice(self.cuts[run.start], self.cuts[run.stop])

    def sounding(self, run: range) -> np.ndarray:
        return self.cuts[run.start] + np.flatnonzero(self.sound[self.frames(run)])

    def pause_before(self, piece: int) -> int:
        return int(self.pieces[piece, 0] - self.pieces[piece - 1, 1])

    def heard(self, run: range) -> str:
        best = self.log_posteriors[self.frames(run)].argmax(axis=1)
        return " ".join(self.alphabet.transcribe(best).split())

    def letters(self, run: range) -> int:
        return int(self.onsets[self.frames(run)].sum())

    def clarity(self, run: range) -> float:
        """The recogniser's mean certainty of the letters that it heard, whatever they are."""
        frames = self.frames(run)
        certainty = np.exp(self.log_posteriors[frames][self.onsets[frames]].max(axis=1))
        return float(certainty.mean()) if len(certainty) else 0.0

    def voiced(self, run: range) -> bool:
        return bool(np.isfinite(self.voices.semitones[self.sounding(run)]).sum() >= SHORTEST_FRAMES)

    def spoken(self, run: range) -> list[int]:
        """The pieces that are speech, and not a breath or a knock."""
        return [piece for piece in run if self._is_speech(range(piece, piece + 1))]

    def seconds(self, run: range) -> float:
        """Of speech, without pauses."""
        return FRAME_S * sum(len(self.sounding(range(i, i + 1))) for i in self.spoken(run))

    def talking(self, voiced: bool) -> np.ndarray:
        """The frames that may be speech: the detector's span less its pauses, and loud sound.

        With `voiced`, soft sound counts too if it has a pitch.
        """
        level = self.power.sum(axis=1)
        loud = level >= WHISPER_POWER * level.max()
        # Where noise leaves only the peaks standing, quiet frames are not known to be pauses.
        masked = np.percentile(level, 10) > MASKING_POWER * level.max()
        talking = (self.detected & (self.sound | masked)) | (self.sound & loud)
        return talking | (self.sound & np.isfinite(self.voices.semitones)) if voiced else talking

    def is_cut_off(self, run: range) -> bool:
        """Whether the sound is still loud where it stops dead, or where the recording ends."""
        frames = self.frames(run)
        levels = decibels(self.power[frames, RUMBLE_BANDS:].sum(axis=1))
        levels -= levels.max()
        afterwards = np.maximum.accumulate(levels[::-1])[::-1][FALL_FRAMES:]
        before = levels[: len(afterwards)]
        falls = (before >= -LOUD_DB) & (before - afterwards >= FALL_DB)
        return bool(falls.any() or (self.sound[frames][-1] and levels[-1] >= -LOUD_AT_THE_END_DB))

    def unlike(self, one: range, other: range, of_interest: float = 0) -> float:
        return self.voices.distance(self.sounding(one), self.sounding(other), of_interest)

    def warped(self, one: range, other: range) -> float:
        return self.voices.warped(self.sounding(one), self.sounding(other))

    def share(self, run: range) -> float:
        """Of the prompt's letters, heard in order."""
        return matched(self.credit[self.frames(run)], self.target)

    def worths(self, run: range) -> tuple[np.ndarray, np.ndarray]:
        """For each of the run's cuts, the best worth that ends there, and that starts there."""
        frames = self.frames(run)
        credit, onsets = self.credit[frames], self.onsets[frames]
        cuts = self.cuts[run.start : run.stop + 1] - frames.start
        backwards = worth_until(
            credit[::-1], onsets[::-1], self.target[::-1], cuts[-1] - cuts[::-1]
        )
        return worth_until(credit, onsets, self.target, cuts), backwards[::-1]

    def edge(self, run: range, closing: bool) -> float:
        """How well the run opens with the prompt's first word and letters, or closes likewise."""
        way, frames = -1 if closing else 1, self.frames(run)
        credit, count = self.credit[frames][::way], self.onsets[frames][::way].cumsum()
        word = len(letters_of(self.prompt.split()[::way][0]))
        targets = (self.target[::way][:length] for length in (word, max(word, EDGE_LETTERS)))
        return min(matched(credit[count <= len(t) + EDGE_SLACK], t) for t in targets)

    @cached_property
    def _loudest(self) -> float:
        return max(self.power[start:end].mean() for start, end in self.pieces)

    def _is_speech(self, piece: range) -> bool:
        frames = self.sounding(piece)
        return bool(
            self.letters(piece)
            or self.voiced(piece)
            or (
                len(frames) * FRAME_S >= WHISPER_S
                and self.power[frames].mean() >= WHISPER_POWER * self._loudest
            )
        )
