"""The frozen front end's output, which the network reads in every epoch of every fold."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from threading import Lock

import torch

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.wav2vec2 import (
    ConvolutionalLayers,
    Encoder,
    load_encoder,
    preparation,
)
from dysgrade.studies.network import NETWORK_HEARS_S

NETWORK_SAMPLES = NETWORK_HEARS_S * SAMPLE_RATE

_loading = Lock()


@torch.inference_mode()
def convolved(clips: Iterable[Clip], folder: Path, revision: str) -> list[Row]:
    device, prepare = best_device(), preparation(folder)
    with _loading:
        front_end = _front_end(folder, revision, device)
    waves = [torch.from_numpy(prepare(clip.span()[:NETWORK_SAMPLES])) for clip in clips]
    with turn_on_device():
        return [{"frames": front_end(wave.to(device)).cpu().numpy()} for wave in waves]


@lru_cache(maxsize=1)
def _front_end(folder: Path, revision: str, device: torch.device) -> ConvolutionalLayers:
    encoder = load_encoder(folder, device)
    if not isinstance(encoder, Encoder):
        raise UserError("The network needs a wav2vec 2.0 checkpoint as the study's first encoder.")
    return encoder.front_end
