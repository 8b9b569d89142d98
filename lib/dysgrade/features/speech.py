"""Where the speech is, how good the recording is, and what the rest of it sounds like."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dysgrade.features.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.phonation import find_phonation
from dysgrade.features.spectra import BANDS, HOP, decibels, mel_power

MARGINS_MS = {"tight": 30, "wide": 150}
SHORTEST_SPEECH_MS = 100
FEWEST_NOISE_FRAMES = 5

Segments = list[tuple[int, int]]
_loading = threading.Lock()


def speech(clip: Clip, vad_min_peak: float) -> Row:
    """Both spans, from one pass of the detector. Without speech they are the whole recording."""
    audio = clip.audio
    # Silero discards most of a sustained vowel, so it is asked about prompted speech only.
    segments = _phonation(audio) if clip.task and not clip.text else _silero(audio, vad_min_peak)
    row: Row = {}
    for name, margin in MARGINS_MS.items():
        found = segments(margin)
        usable = found and found[-1][1] - found[0][0] >= SHORTEST_SPEECH_MS * SAMPLE_RATE / 1000
        start, end = (found[0][0], found[-1][1]) if usable else (0, len(audio))
        row |= {f"{name}_start": start, f"{name}_end": end}
        row.setdefault("fallback", not usable)
    pauses = np.diff(np.ravel(segments(0)))[1::2] / SAMPLE_RATE
    return row | {"pauses": len(pauses), "pause_s": float(pauses.sum())} | _quality(audio, row)


def _quality(audio: np.ndarray, spans: Row) -> Row:
    power = mel_power(audio)
    centres = np.arange(len(power)) * HOP
    outside = (centres < spans["wide_start"]) | (centres > spans["wide_end"])
    inside = (centres >= spans["tight_start"]) & (centres <= spans["tight_end"])
    noise_db, nonspeech = np.nan, np.full(2 * BANDS, np.nan)
    if outside.sum() >= FEWEST_NOISE_FRAMES:
        levels = decibels(power[outside])
        noise_db = float(np.median(decibels(power[outside].sum(axis=1))))
        nonspeech = np.concatenate([levels.mean(axis=0), levels.std(axis=0)])
    return {
        "noise_db": noise_db,
        "snr_db": float(decibels(power[inside].sum(axis=1).mean())) - noise_db,
        "clipped": float(np.mean(np.abs(audio) >= 0.999)),
        "nonspeech": nonspeech.astype(np.float32),
    }


def _phonation(audio: np.ndarray) -> Callable[[int], Segments]:
    start, end = find_phonation(audio)

    def segments(margin_ms: int) -> Segments:
        margin = margin_ms * SAMPLE_RATE // 1000
        return [(max(0, start - margin), min(len(audio), end + margin))] if end > start else []

    return segments


def _silero(audio: np.ndarray, min_peak: float) -> Callable[[int], Segments]:
    with _loading:
        detector, timestamps = _load_silero()
    gain = max(1.0, min_peak / max(float(np.abs(audio).max()), 1e-9))
    probabilities = detector.audio_forward(audio * gain).tolist()

    def segments(margin_ms: int) -> Segments:
        found = timestamps(
            probabilities,
            threshold=0.5,
            min_speech_duration_ms=SHORTEST_SPEECH_MS,
            min_silence_duration_ms=100,
            speech_pad_ms=margin_ms,
            audio_length_samples=len(audio),
        )
        return [(segment["start"], segment["end"]) for segment in found]

    return segments


@cache
def _load_silero() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # nothing about a run leaves the machine
    import onnxruntime
    import torch

    onnxruntime.disable_telemetry_events()
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # the import sets it to one
    return silero_vad.load_silero_vad(sequence=True), silero_vad.get_speech_timestamps_from_probs
