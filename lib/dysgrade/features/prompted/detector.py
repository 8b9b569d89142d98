"""The spans of prompted speech, from one pass of Silero VAD."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from dysgrade.audio.clip import Clip, Row
from dysgrade.audio.spans import SHORTEST_SPEECH_MS, Segments, describe_spans

_loading = threading.Lock()


def speech(clip: Clip, vad_min_peak: float) -> Row:
    audio = clip.audio
    with _loading:
        detector, timestamps = _load_silero()
    gain = max(1.0, vad_min_peak / max(float(np.abs(audio).max()), 1e-9))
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

    return describe_spans(audio, segments)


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
