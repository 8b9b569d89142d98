"""The attempts in one speaker's recordings, as Whisper hears them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from dysgrade.audio.clip import Clip, Row
from dysgrade.features.encoders.states import FRAME_HOP, pieces
from dysgrade.features.prompted.attempts.by_whisper.letters import Heard, as_posteriors, in_words
from dysgrade.features.prompted.attempts.by_whisper.listener import Listener
from dysgrade.features.prompted.attempts.finding import find_attempt
from dysgrade.features.prompted.attempts.records import Attempt
from dysgrade.features.prompted.pieces import PAUSE_FRAMES, mel_frames, pieces_of, sounding

CLIPS_AT_ONCE = 32
MARGIN_FRAMES = PAUSE_FRAMES // 2
UNWRITTEN_FRAMES = 25  # so much sound may hold the words that seem to be missing
# Where the prompt fits so well, an unlike transcript is in another script or spelling.
FITS_AFTER_ALL = 0.5


def attempts(
    clips: Iterable[Clip], language: str, folder: Path, revision: str, precision: str
) -> list[Row]:
    """Each clip's `Attempt`, from its spans, its `prompt_fit` and a transcript of each piece.

    Pieces are heard apart, since Whisper leaves cues and repeats out of a whole take's transcript.
    """
    listener = Listener.of(folder, revision, precision, language)
    if listener is None:
        return [find_attempt(clip, in_words(clip.text, language)).as_row() for clip in clips]
    waiting, rows = iter(clips), []
    while batch := list(islice(waiting, CLIPS_AT_ONCE)):
        for clip, heard in zip(batch, _listen(listener, batch), strict=True):
            rows.append(_attempt(clip, in_words(clip.text, language), heard).as_row())
    return rows


def _listen(listener: Listener, clips: Sequence[Clip]) -> Iterator[list[Heard]]:
    for digits, group in groupby(clips, lambda clip: any(map(str.isdigit, clip.text))):
        stretches = [list(_stretches(clip)) for clip in group]
        waves = [wave for own in stretches for wave, _ in own]
        written = iter(listener.transcripts(waves, digits))
        for own in stretches:
            yield [
                Heard(frames, in_words(each.text, listener.language), each.certainty)
                for (_, frames), each in zip(own, islice(written, len(own)), strict=True)
                if each is not None
            ]


def _stretches(clip: Clip) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The samples and the frames of each piece that the detector's span reaches."""
    speech = clip.known["speech"]
    first, last = speech["tight_start"] // FRAME_HOP, speech["tight_end"] // FRAME_HOP
    found = pieces_of(sounding(mel_frames(clip.audio))).tolist() or [[first, last]]
    for start, end in found:
        if start < last and end > first:
            at = max(0, start - MARGIN_FRAMES)
            for wave in pieces(clip.audio[at * FRAME_HOP : (end + MARGIN_FRAMES) * FRAME_HOP]):
                yield wave, np.arange(max(start, at), min(end, at + len(wave) // FRAME_HOP))
                at += len(wave) // FRAME_HOP


def _attempt(clip: Clip, prompt: str, heard: Sequence[Heard]) -> Attempt:
    if not heard:
        return find_attempt(clip, prompt)
    sound = sounding(mel_frames(clip.audio))
    found = find_attempt(clip, prompt, *as_posteriors(heard, prompt, len(sound)))
    if found.attempted and _unwritten(clip, found, sound, heard) >= UNWRITTEN_FRAMES:
        found = replace(found, attempted=prompt, perhaps_attempted="", fluent=False)
    fits = clip.known["recogniser"]["prompt_fit"] >= FITS_AFTER_ALL
    return replace(found, fluent=found.fluent and not fits)


def _unwritten(clip: Clip, found: Attempt, sound: np.ndarray, heard: Sequence[Heard]) -> int:
    """The attempt's frames of sound for which Whisper wrote nothing."""
    speech = clip.known["speech"]
    start, end = max(found.start, speech["tight_start"]), min(found.end, speech["tight_end"])
    frames = set(start // FRAME_HOP + np.flatnonzero(sound[start // FRAME_HOP : end // FRAME_HOP]))
    return len(frames.difference(*(piece.frames for piece in heard if piece.words)))
