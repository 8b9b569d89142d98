"""The three branches. Each turns utterances into one embedding apiece, untouched by padding."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import peft
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from dysgrade.features.encoders.kernels import prefers_onednn
from dysgrade.models.network.inputs import Utterance, track_statistics
from dysgrade.models.network.kernels import freeze_on_onednn

LEARNED_WIDTH = 128
TRACK_WIDTH = 64
# (channels, kernel) of each block. Max-pooling halves the frames between blocks.
TRACK_BLOCKS = {
    "segmental": ((64, 5), (128, 5), (128, 3)),
    "suprasegmental": ((32, 5), (64, 5)),
}


@dataclass(frozen=True)
class Backbone:
    """The frozen encoder, and the class that tells it where packed recordings begin and end."""

    encoder: Any
    packing: Callable[[Sequence[int], torch.device], Any]

    def __post_init__(self) -> None:
        if self.device.type == "cpu" and prefers_onednn():
            freeze_on_onednn(self.encoder.transformer)

    @property
    def device(self) -> torch.device:
        return next(self.encoder.parameters()).device


class LearnedBranch(nn.Module):
    """wav2vec 2.0 with LoRA, on the cached output of its front end."""

    width = LEARNED_WIDTH

    def __init__(self, backbone: Backbone, accumulation: int = 1) -> None:
        super().__init__()
        # The copy shares the frozen weights, so each fold gets its own adapters for nothing.
        shared = {id(weight): weight for weight in backbone.encoder.parameters()}
        self.encoder, self.packing = copy.deepcopy(backbone.encoder, shared), backbone.packing
        lora = peft.LoraConfig(
            r=8, lora_alpha=16, lora_dropout=0.1, target_modules=["q_proj", "k_proj", "v_proj"]
        )
        peft.inject_adapter_in_model(lora, self.encoder.transformer)
        self.linear = nn.Linear(self.encoder.config.hidden_size, self.width)
        self.norm = nn.LayerNorm(self.width)
        self.accumulation = accumulation  # the number of pieces in which a batch is encoded

    def forward(self, utterances: Sequence[Utterance]) -> Tensor:
        size = -(-len(utterances) // self.accumulation)
        pooled = [self._piece(utterances[i : i + size]) for i in range(0, len(utterances), size)]
        return F.gelu(self.norm(self.linear(torch.cat(pooled))))

    def _piece(self, utterances: Sequence[Utterance]) -> Tensor:
        frames = np.concatenate([each.convolved for each in utterances])
        packed = torch.from_numpy(frames).to(self.linear.weight)
        packing = self.packing([len(each.convolved) for each in utterances], packed.device)
        if self.accumulation == 1:
            return self._pool(packed, packing)
        # Each piece is recomputed in the backward pass and its gradient accumulated. So memory
        # holds one piece, while batch normalisation and the losses still see the whole batch.
        return checkpoint(self._pool, packed, packing, use_reentrant=False)

    def _pool(self, packed: Tensor, packing: Any) -> Tensor:
        *_, last = self.encoder.hidden_states(packed, packing)
        valid = packing.valid[..., None]
        return (packing.pad(last.float()) * valid).sum(1) / valid.sum(1)


class Block(nn.Module):
    """Convolution, batch normalisation over the real frames alone, and ReLU."""

    def __init__(self, inputs: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, channels, kernel, padding="same")
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, channels, frames) in and out. What lies past `lengths` becomes zero."""
        valid = torch.arange(x.shape[2]) < lengths[:, None]
        real = valid.flatten().nonzero()[:, 0].to(x.device)
        frames = self.conv(x * valid[:, None].to(x.device)).transpose(1, 2).flatten(0, 1)
        active = F.relu(self.norm(frames.index_select(0, real)))
        padded = active.new_zeros(frames.shape).index_copy(0, real, active)
        return padded.unflatten(0, valid.shape).transpose(1, 2)


class TrackBranch(nn.Module):
    """A small CNN over one track, which it standardises as the `training` utterances suggest."""

    width = TRACK_WIDTH
    mean: Tensor
    deviation: Tensor

    def __init__(self, branch: str, training: Sequence[Utterance]) -> None:
        super().__init__()
        mean, deviation = track_statistics(training, branch)
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("deviation", torch.tensor(deviation, dtype=torch.float32))
        self.branch, self.blocks, inputs = branch, nn.ModuleList(), len(mean)
        for channels, kernel in TRACK_BLOCKS[branch]:
            self.blocks.append(Block(inputs, channels, kernel))
            inputs = channels
        self.linear = nn.Linear(inputs, self.width)

    def forward(self, utterances: Sequence[Utterance]) -> Tensor:
        tracks = [torch.from_numpy(each.track(self.branch)) for each in utterances]
        lengths = torch.tensor([len(track) for track in tracks])
        x = nn.utils.rnn.pad_sequence(tracks, batch_first=True).to(self.mean)
        x = ((x - self.mean) / self.deviation).nan_to_num(0).transpose(1, 2)
        for index, block in enumerate(self.blocks):
            if index:
                x, lengths = F.max_pool1d(x, 2, ceil_mode=True), (lengths // 2).clamp(min=1)
            x = block(x, lengths)
        return self.linear(x.sum(2) / lengths[:, None].to(x.device))
