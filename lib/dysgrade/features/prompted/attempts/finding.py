"""The attempt in one recording of a prompt."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dysgrade.audio.clip import Clip
from dysgrade.features.encoders.states import FRAME_HOP, FRAME_WIDTH
from dysgrade.features.outcome import Cut
from dysgrade.features.prompted.attempts.abandoned import (
    attempted_words,
    before_missing_ending,
    pace_of,
    too_short,
)
from dysgrade.features.prompted.attempts.edges import attempt_in
from dysgrade.features.prompted.attempts.matching import letters_of
from dysgrade.features.prompted.attempts.records import NO_SPEECH, UNSURE, Attempt
from dysgrade.features.prompted.attempts.take import Take
from dysgrade.features.prompted.pieces import FRAME_S, mel_frames, pieces_of, sounding
from dysgrade.features.recognisers.ctc import Alphabet

TRAINED_CERTAINTY = 0.6  # a trained recogniser is sure of most frames, if only that they are blank
FLUENT_LETTERS, FLUENT_LETTERS_PER_S, FLUENT_CLARITY = 12, 8.0, 0.92
UNHEARD_NATS = -30.0


def find_attempt(
    clip: Clip,
    prompt: str,
    alphabet: Alphabet | None = None,
    log_posteriors: np.ndarray | None = None,
    states: Callable[[], np.ndarray] | None = None,
) -> Attempt:
    """The attempt at `prompt`, which is in spoken form, or the reason to leave the take out.

    The clip knows its `speech`. The states are the frames of its tight span, and so are the
    posteriors, unless they cover the whole recording.
    Without a recogniser that can read the prompt, nothing is trimmed.
    """
    speech, power = clip.known["speech"], mel_frames(clip.audio)
    sound = sounding(power)
    pieces, whole = pieces_of(sound), Attempt(0, len(clip.audio), prompt, prompt)
    silent = bool(speech["fallback"]) and not len(pieces)
    if alphabet is None or log_posteriors is None or not _can_read(alphabet, prompt):
        seconds = FRAME_S * max(sound.sum(), len(clip.span()) // FRAME_HOP)
        attempted = "" if too_short(prompt, seconds) else prompt
        return replace(whole, attempted=attempted, reason=NO_SPEECH * silent)
    if np.exp(log_posteriors.max(axis=1)).mean() < TRAINED_CERTAINTY:
        return replace(whole, reason=NO_SPEECH * silent)

    offset, frames = speech["tight_start"] // FRAME_HOP, len(power)
    blank = np.where(np.arange(log_posteriors.shape[1]) == alphabet.blank, 0, UNHEARD_NATS)
    posteriors = _placed(log_posteriors, offset * (len(log_posteriors) < frames), frames, blank)
    placed = states and (lambda: _placed(states(), offset, frames))
    spanned = max(1, (len(clip.span()) - FRAME_WIDTH) // FRAME_HOP + 1)
    detected = _placed(np.ones((spanned, 1), bool), offset, frames)[:, 0]
    detected &= not speech["fallback"]
    take = Take(clip.audio, power, sound, pieces, detected, posteriors, placed, alphabet, prompt)
    everything = range(len(take.cuts) - 1)
    if _is_empty(take, everything, bool(speech["fallback"])):
        return replace(whole, reason=NO_SPEECH)
    run = attempt_in(take)
    if run is None:
        return replace(whole, heard=take.heard(everything), reason=UNSURE)
    return _describe(take, run, whole, speech["tight_start"], speech["tight_end"])


def _can_read(alphabet: Alphabet, prompt: str) -> bool:
    return bool(prompt) and set(letters_of(prompt)) <= alphabet.ids.keys()


def _placed(rows: np.ndarray, offset: int, frames: int, filler: np.ndarray | int = 0) -> np.ndarray:
    placed = np.full((frames, rows.shape[1]), filler, rows.dtype)
    placed[offset : offset + len(rows)] = rows[: max(0, frames - offset)]
    return placed


def _is_empty(take: Take, run: range, undetected: bool) -> bool:
    """Steady sound needs the detector or the recogniser to find nothing in it.

    Knocks and breaths need both, and no voice.
    """
    if len(take.pieces):
        return undetected and not take.letters(run) and not take.voiced(run)
    return not take.letters(run) or (undetected and take.share(run) < 0.5)


def _describe(take: Take, run: range, whole: Attempt, span_start: int, span_end: int) -> Attempt:
    start, end = (int(take.cuts[edge]) * FRAME_HOP for edge in (run.start, run.stop))
    pieces = range(len(take.cuts) - 1)
    # What lies outside the detector's span is measured in no case, so it needs no second pass.
    before = _cut(take, pieces[: run.start]) if run.start and start > span_start else None
    after = _cut(take, pieces[run.stop :]) if run.stop < pieces.stop and end < span_end else None
    letters, seconds = take.letters(run), FRAME_S * len(take.sounding(run))
    return replace(
        whole,
        start=start if run.start and (before or after) else 0,
        end=end if run.stop < pieces.stop and (before or after) else whole.end,
        before=before,
        after=after,
        attempted=attempted_words(take, run),
        perhaps_attempted=before_missing_ending(take, run),
        cut_off=take.is_cut_off(run),
        pace=pace_of(take, run),
        heard=take.heard(run),
        fluent=letters >= max(FLUENT_LETTERS, FLUENT_LETTERS_PER_S * seconds)
        and take.clarity(run) >= FLUENT_CLARITY,
    )


def _cut(take: Take, run: range) -> Cut:
    start, end = take.pieces[run.start, 0], take.pieces[run.stop - 1, 1]
    what = f"speech, heard as '{heard.lower()}'" if (heard := take.heard(run)) else "a sound"
    return Cut(int(start) * FRAME_HOP, int(end) * FRAME_HOP, what)
