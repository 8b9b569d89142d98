"""The one encoder pass: hidden-state statistics, middle-layer frames and letter posteriors."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.heard import heard_audio
from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.holding import held
from dysgrade.features.encoders.kernels import prefers_onednn
from dysgrade.features.encoders.wav2vec2 import Encoder, PlainEncoder, load_encoder, preparation
from dysgrade.memory import release_if_grown

FRAME_HOP = 320  # samples
FRAME_WIDTH = 400
BATCH_SAMPLES = {"cpu": 12 * SAMPLE_RATE, "cuda": 240 * SAMPLE_RATE}
LONGEST_PIECE = 30 * SAMPLE_RATE  # the checkpoints were trained on nothing much longer
VOWEL_SAMPLES = 5 * SAMPLE_RATE


@torch.inference_mode()
def encode(
    clips: Iterable[Clip],
    folder: Path,
    revision: str,
    precision: str,
    window_s: float | None,
    prompted: bool,
    keep_frames: bool,
) -> list[Row]:
    """A row per clip: of prompted speech's tight span, or of five seconds of a vowel's attempt."""
    device, prepare = best_device(), preparation(folder)
    encoder = loaded_encoder(folder, revision, precision)
    window = round(window_s * SAMPLE_RATE) if window_s else None
    waves = [
        prepare(clip.span()[:window] if prompted else heard_audio(clip)[:VOWEL_SAMPLES])
        for clip in clips
    ]
    # A layer-norm model is given a mask with its padding, which equals no padding.
    pad_to = window if getattr(encoder.config, "feat_extract_norm", "") == "group" else None
    head = encoder.head if prompted else None

    def summaries(batch: Sequence[np.ndarray], length: int | None) -> list[Row]:
        return [_summarise(layers, head, keep_frames) for layers in _states(encoder, batch, length)]

    def measure(batch: Sequence[int]) -> list[Row]:
        own = [waves[index] for index in batch]
        if all(len(wave) <= LONGEST_PIECE for wave in own):
            return [_joined([part]) for part in summaries(own, pad_to)]
        return [_joined([summaries([piece], None)[0] for piece in pieces(wave)]) for wave in own]

    lengths = [pad_to or len(wave) for wave in waves]
    return _in_batches(measure, lengths, BATCH_SAMPLES[device.type])


@torch.inference_mode()
def loaded_encoder(folder: Path, revision: str, precision: str) -> Encoder | PlainEncoder:
    """The encoder, on the device in force. It is not loaded again while a caller holds it."""
    return held(_load, folder, revision, precision)


def pieces(wave: np.ndarray) -> list[np.ndarray]:
    """Cut a long recording at its quietest moments, so that the pieces' frames join exactly."""
    cuts = [0]
    while len(wave) - cuts[-1] > LONGEST_PIECE:
        first = cuts[-1] + LONGEST_PIECE // 3
        energy = np.square(wave[first : first + LONGEST_PIECE // 2]).reshape(-1, FRAME_HOP).sum(1)
        smoothed = np.convolve(energy, np.ones(9), mode="valid")
        cuts.append(first + (int(smoothed.argmin()) + 4) * FRAME_HOP)
    return [wave[a : b + FRAME_WIDTH - FRAME_HOP] for a, b in pairwise([*cuts, len(wave)])]


def statistics_of(layers: Iterable[Tensor]) -> np.ndarray:
    """Each layer's means and then deviations over its frames."""
    rows = []
    for layer in layers:  # one at a time, so that it stays in the cache
        mean = layer.float().mean(0)
        rows.append(torch.cat([mean, (layer - mean).square_().mean(0).sqrt()]))
    return torch.stack(rows).cpu().numpy()


def pooled(statistics: Sequence[np.ndarray], frames: Sequence[int]) -> np.ndarray:
    """Each layer's means and then deviations over several pieces, from those of each piece."""
    means, deviations = np.split(np.array(statistics, float), 2, axis=-1)
    shares = np.reshape(frames, (-1, 1, 1)) / sum(frames)
    mean = (shares * means).sum(0)
    deviation = np.sqrt((shares * (deviations**2 + (means - mean) ** 2)).sum(0))
    return np.hstack([mean, deviation]).astype(np.float32)


def _load(folder: Path, device: torch.device, precision: str) -> Encoder | PlainEncoder:
    # cuDNN's default of TF32 would move posteriors by more than the stated tolerance.
    torch.backends.cudnn.allow_tf32 = False
    encoder = load_encoder(folder, device, precision)
    if isinstance(encoder, Encoder) and device.type == "cpu":
        encoder.tune_for_inference(prefers_onednn())
    return encoder


def _in_batches(
    measure: Callable[[Sequence[int]], list[Row]], lengths: Sequence[int], budget: int
) -> list[Row]:
    """A row per recording. The budget, in samples, is halved whenever memory runs out."""
    # Similar lengths go together: attention and the position filter still see padding.
    waiting = np.argsort(lengths, kind="stable").tolist()
    rows: dict[int, Row] = {}
    while waiting:
        size = 1
        while size < len(waiting) and (size + 1) * lengths[waiting[size]] <= budget:
            size += 1
        batch = waiting[:size]
        with turn_on_device():
            try:
                rows.update(zip(batch, measure(batch), strict=True))
                del waiting[:size]
            except torch.OutOfMemoryError:
                if size == 1:
                    raise
                budget = size * lengths[batch[-1]] // 2
        release_if_grown()
    return [rows[index] for index in range(len(lengths))]


def _states(
    encoder: Encoder | PlainEncoder, waves: Sequence[np.ndarray], pad_to: int | None
) -> list[list[Tensor]]:
    """For each recording, each layer's frames."""
    padded = [np.pad(wave, (0, max(0, (pad_to or FRAME_WIDTH) - len(wave)))) for wave in waves]
    layers, lengths = encoder([torch.from_numpy(wave).to(best_device()) for wave in padded])
    by_recording = zip(*(layer.split(lengths) for layer in layers), strict=True)
    valid = [max(1, (len(wave) - FRAME_WIDTH) // FRAME_HOP + 1) for wave in waves]
    return [
        [frames[:count] if pad_to else frames for frames in recording]
        for recording, count in zip(by_recording, valid, strict=True)
    ]


def _summarise(layers: Sequence[Tensor], head: torch.nn.Module | None, keep_frames: bool) -> Row:
    """All that is kept of a piece. The states of a whole passage would take gigabytes."""
    row: Row = {"statistics": statistics_of(layers), "count": len(layers[0])}
    if head is not None:
        row["log_posteriors"] = head(layers[-1]).float().log_softmax(-1).cpu().numpy()
    if keep_frames:
        row["frames"] = layers[len(layers) // 2 - 1].half().cpu().numpy()
    return row


def _joined(parts: Sequence[Row]) -> Row:
    statistics = pooled([part["statistics"] for part in parts], [part["count"] for part in parts])
    third = max(1, len(statistics) // 3)
    by_frame = [name for name in ("log_posteriors", "frames") if name in parts[0]]
    return {
        "early": statistics[:third].mean(0),
        "middle": statistics[third : 2 * third].mean(0),
        "late": statistics[-third:].mean(0),
        "all": statistics.mean(0),
        "last": statistics[-1, : statistics.shape[1] // 2].copy(),
        **{name: np.concatenate([part[name] for part in parts]) for name in by_frame},
    }
