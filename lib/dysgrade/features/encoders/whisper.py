"""Whisper without its 30 s of padding: transformers' own weights, run on packed recordings."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from dysgrade.errors import UserError
from dysgrade.features.encoders.convolutions import Convolution
from dysgrade.features.encoders.holding import held
from dysgrade.features.encoders.kernels import Packing, packed_attention, prefers_onednn, use_onednn


class Whisper(nn.Module):
    """A frozen Whisper model. A recording's output does not depend on its batch."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.config, self.head = model.config, model.proj_out
        self.encoder, self.decoder = model.model.encoder, model.model.decoder
        self.front_end = nn.ModuleList(map(Convolution, (self.encoder.conv1, self.encoder.conv2)))
        self.mel = transformers.WhisperFeatureExtractor(self.config.num_mel_bins)
        # The heads that follow the speech in time. Unless they are named, the upper half's serve.
        layers, heads = self.config.decoder_layers, self.config.decoder_attention_heads
        named = getattr(model.generation_config, "alignment_heads", None) or ()
        self.alignment_heads = [(layer, head) for layer, head in named if layer < layers] or list(
            product(range(layers // 2, layers), range(heads))
        )

    def encode(self, waves: Sequence[np.ndarray]) -> tuple[list[Tensor], list[int]]:
        """The packed frames of the upper half of the layers, and their number in each recording.

        The last layer's are what the decoder hears. A wave lasts 30 s at most.
        """
        embedded = list(map(self._embed, waves))
        x = torch.cat(embedded)
        packing, layers, states = (
            Packing(list(map(len, embedded)), x.device),
            self.encoder.layers,
            [],
        )
        for index, layer in enumerate(layers):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            query, key, value = (each[None] for each in _heads(attention, normed, normed))
            attended = packed_attention(attention, query, key, value, packing)[0]
            x = _feed_forward(layer, x + attention.out_proj(attended[0].flatten(1)))
            if index >= len(layers) // 2:
                states.append(x)
        return [*states[:-1], self.encoder.layer_norm(x)], packing.lengths

    def decode(
        self, tokens: Sequence[Sequence[int]], heard: Tensor, frames: Sequence[int]
    ) -> tuple[Sequence[Tensor], list[Tensor]]:
        """For each recording, the states that `head` reads, and what each token attends to.

        The second are logits, as (alignment heads, tokens, frames). `heard` is packed.
        """
        decoder, counts = self.decoder, list(map(len, tokens))
        ids = torch.tensor([token for own in tokens for token in own], device=heard.device)
        positions = torch.cat([decoder.embed_positions.weight[:count] for count in counts])
        x = decoder.embed_tokens(ids) + positions
        looks: list[list[Tensor]] = [[] for _ in tokens]
        for index, layer in enumerate(decoder.layers):
            normed = layer.self_attn_layer_norm(x)
            own = _by_recording(_heads(layer.self_attn, normed, normed), counts, counts)
            x = x + _attend(layer.self_attn, own, causal=True)
            heads = _heads(layer.encoder_attn, layer.encoder_attn_layer_norm(x), heard)
            across = _by_recording(heads, counts, frames)
            x = _feed_forward(layer, x + _attend(layer.encoder_attn, across, causal=False))
            if chosen := [head for where, head in self.alignment_heads if where == index]:
                for found, (query, key, _) in zip(looks, across, strict=True):
                    found.append(query[chosen] @ key[chosen].mT * layer.encoder_attn.scaling)
        return decoder.layer_norm(x).split(counts), [torch.cat(found) for found in looks]

    def _embed(self, wave: np.ndarray) -> Tensor:
        positions = self.encoder.embed_positions.weight
        mel = self.mel(wave, sampling_rate=self.mel.sampling_rate, padding="longest")
        x = torch.as_tensor(mel.input_features[0].T).to(positions)
        for convolution in self.front_end:
            x = F.gelu(convolution(F.pad(x, (0, 0, 1, 1))))
        return x + positions[: len(x)]


@torch.inference_mode()
def loaded_whisper(folder: Path, revision: str, precision: str) -> Whisper:
    """The model, on the device in force. It is not loaded again while a caller holds it."""
    return held(_load, folder, revision, precision)


def _load(folder: Path, device: torch.device, precision: str) -> Whisper:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.WhisperForConditionalGeneration.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # each weight format fails in its own way
        cause = str(error).partition("\n")[0]
        raise UserError(f"{folder} is not a usable speech checkpoint: {cause}") from None
    if lost := report["missing_keys"]:
        raise UserError(f"The checkpoint {folder} lacks weights, such as {min(lost)}.")
    whisper = Whisper(model)
    whisper.requires_grad_(False).eval().to(device, getattr(torch, precision))
    if device.type == "cpu" and prefers_onednn():
        use_onednn(whisper, packed=False)  # packing a gigabyte takes as long as twenty words do
    return whisper


def _heads(attention: Any, x: Tensor, memory: Tensor) -> list[Tensor]:
    """The queries, keys and values, each as (heads, rows, width)."""
    projected = attention.q_proj(x), attention.k_proj(memory), attention.v_proj(memory)
    return [each.unflatten(1, (attention.num_heads, -1)).transpose(0, 1) for each in projected]


def _by_recording(
    heads: Sequence[Tensor], queries: Sequence[int], keys: Sequence[int]
) -> list[tuple[Tensor, ...]]:
    sizes = (queries, keys, keys)
    return list(zip(*(x.split(list(n), 1) for x, n in zip(heads, sizes, strict=True)), strict=True))


def _attend(attention: Any, recordings: Sequence[tuple[Tensor, ...]], causal: bool) -> Tensor:
    attended = [
        F.scaled_dot_product_attention(query[None], key[None], value[None], is_causal=causal)[0]
        for query, key, value in recordings
    ]
    return attention.out_proj(torch.cat(attended, dim=1).transpose(0, 1).flatten(1))


def _feed_forward(layer: Any, x: Tensor) -> Tensor:
    return x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
