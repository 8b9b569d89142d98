"""The spans of prompted speech, from one pass of Silero VAD."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.spans import MARGINS_MS, SHORTEST_SPEECH_MS, Segments, describe_spans
from dysgrade.features.prompted.missed import joined, missed_speech

_loading = threading.Lock()


def speech(clip: Clip, vad_min_peak: float, adds_missed: bool = True) -> Row:
    """The spans, the pauses and what lies around them."""
    audio = clip.audio
    with _loading:
        detector, timestamps = _load_silero()
    gain = max(1.0, vad_min_peak / max(float(np.abs(audio).max()), 1e-9))
    probabilities = detector.audio_forward(audio * gain).tolist()

    def detected(margin_ms: int) -> Segments:
        found = timestamps(
            probabilities,
            threshold=0.5,
            min_speech_duration_ms=SHORTEST_SPEECH_MS,
            min_silence_duration_ms=100,
            speech_pad_ms=margin_ms,
            audio_length_samples=len(audio),
        )
        return [(segment["start"], segment["end"]) for segment in found]

    missed = missed_speech(audio, detected(MARGINS_MS["tight"])) if adds_missed else []

    def with_missed(margin_ms: int) -> Segments:
        margin = margin_ms * SAMPLE_RATE // 1000
        widened = [(max(0, a - margin), min(len(audio), b + margin)) for a, b in missed]
        return joined(detected(margin_ms) + widened)

    return describe_spans(audio, with_missed if missed else detected)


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
