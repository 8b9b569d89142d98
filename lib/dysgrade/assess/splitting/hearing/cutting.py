"""Cut a long recording at its pauses. Lengths are in the encoder's frames of 20 ms."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, percentile_filter

from dysgrade.audio.spectra import decibels
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.prompted.pieces import (
    RANGE_DB,
    RISE_DB,
    RUMBLE_BANDS,
    SHORTEST_FRAMES,
    mel_frames,
    pieces_of,
)
from dysgrade.features.voice.attempts.unknown_task import find_vocal_tasks

BLOCK = 3_000  # analysed at once, which bounds the memory
BACKGROUND_REACH, BACKGROUND_STEP, BACKGROUND_PERCENTILE = 3_000, 5, 3
PEAK_REACH = 25
# The first mel band of each register, and how much weaker it may be, as a fricative is.
REGISTERS, WEAKER_DB = (RUMBLE_BANDS, 14, 26), np.array([0, 7, 12])
LEAST_RANGE_DB = 6.0  # where the pauses are digital silence, the background is not known
LONG_PIECE, LONGEST_PIECE = 125, 1_500
BREATH_DB, FADE = 18.0, 4
HELD, SHORTEST_REST = 60, 40

Span = tuple[int, int]


def samples_of(audio: np.ndarray, start: int, end: int, margin: int = 0) -> np.ndarray:
    return audio[max(0, start - margin) * FRAME_HOP : (end + margin) * FRAME_HOP]


def spans_of(audio: np.ndarray, with_vowels: bool) -> list[Span]:
    """Each stretch of sound. A long one is cut at its breaths, and beside a sustained vowel."""
    registers = _levels(audio)
    levels = registers.max(axis=1)
    spans = [part for span in pieces_of(_sounding(registers)) for part in _breaths(levels, *span)]
    spans = [part for span in spans for part in _shortened(levels, *span)]
    return [part for span in spans for part in _vowels(audio, *span)] if with_vowels else spans


def _levels(audio: np.ndarray) -> np.ndarray:
    """(frames, registers), in dB."""
    blocks = (samples_of(audio, at, at + BLOCK) for at in range(0, len(audio) // FRAME_HOP, BLOCK))
    power = np.concatenate([np.add.reduceat(mel_frames(b), REGISTERS, axis=1) for b in blocks])
    return median_filter(decibels(power), (SHORTEST_FRAMES, 1), mode="mirror")


def _sounding(levels: np.ndarray) -> np.ndarray:
    """As in a single take, but the background and the loudest sound are those nearby."""
    # Digital silence is no background.
    recorded = np.where(levels > decibels(np.zeros(1)), levels, np.inf)[::BACKGROUND_STEP]
    reach = min(len(recorded), BACKGROUND_REACH // BACKGROUND_STEP)
    background = np.column_stack(
        [percentile_filter(x, BACKGROUND_PERCENTILE, reach) for x in recorded.T]
    )
    peak = maximum_filter1d(levels.max(axis=1), 2 * PEAK_REACH + 1)
    floor = background.repeat(BACKGROUND_STEP, axis=0)[: len(levels)] + RISE_DB
    if np.isinf(recorded).mean() > BACKGROUND_PERCENTILE / 100:
        floor = np.minimum(floor, levels.max() - LEAST_RANGE_DB)
    return (levels > np.maximum(floor, peak[:, None] - RANGE_DB - WEAKER_DB)).any(axis=1)


def _shortened(levels: np.ndarray, start: int, end: int) -> list[tuple[int, int]]:
    """Sound without any pause is cut at its quietest moments."""
    cuts = [int(start)]
    while end - cuts[-1] > LONGEST_PIECE:
        first = cuts[-1] + LONGEST_PIECE // 3
        cuts.append(first + int(levels[first : first + LONGEST_PIECE // 2].argmin()))
    return list(zip(cuts, [*cuts[1:], int(end)], strict=True))


def _breaths(levels: np.ndarray, start: int, end: int) -> list[Span]:
    """A breath or an echo may fill the pause between two items."""
    if end - start < LONG_PIECE:
        return [(start, end)]
    own = levels[start:end]
    loud = start + pieces_of(own > np.percentile(own, 90) - BREATH_DB)
    starts, ends = [start, *(loud[1:, 0] - FADE)], [*(loud[:-1, 1] + FADE), end]
    return list(zip(starts, ends, strict=True))


def _vowels(audio: np.ndarray, start: int, end: int) -> list[Span]:
    if end - start < LONG_PIECE:
        return [(start, end)]
    cuts = [start]
    for task in find_vocal_tasks(samples_of(audio, start, end)):
        edges = [start + int(edge) // FRAME_HOP for edge in (task.start, task.end)]
        if task.vowel and edges[1] - edges[0] >= HELD:
            cuts += [at for at in edges if min(at - cuts[-1], end - at) >= SHORTEST_REST]
    return list(pairwise([*cuts, end]))
