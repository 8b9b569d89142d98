"""Whisper's decoder over speech that was encoded once, for many texts or a token at a time."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from dysgrade.features.encoders.whisper import Whisper, _feed_forward


class Decoding:
    """Holds the keys and values of the speech, and of the tokens given so far.

    There is a row of tokens for each recording, or any number of rows for a single recording.
    """

    def __init__(self, model: Whisper, heard: Tensor, frames: Sequence[int]) -> None:
        """`heard` is the encoder's last layer, packed."""
        self._decoder, lengths = model.decoder, list(frames)
        self._speech = [
            [
                _in_heads(attention, pad_sequence(list(project(heard).split(lengths)), True))
                for project in (attention.k_proj, attention.v_proj)
            ]
            for attention in (layer.encoder_attn for layer in self._decoder.layers)
        ]
        counts = torch.tensor(lengths, device=heard.device).view(-1, 1, 1, 1)
        self._audible = torch.arange(max(lengths), device=heard.device) < counts
        self._past: list[list[Tensor]] = []

    def start(self, tokens: Tensor) -> Tensor:
        """The states that the head reads, for (rows, count) tokens from the start of a text."""
        self._past = []
        return self.extend(tokens)

    def extend(self, tokens: Tensor) -> Tensor:
        """The same, for one more token in each row."""
        done, past = self._past[0][0].shape[2] if self._past else 0, []
        positions = self._decoder.embed_positions.weight[done : done + tokens.shape[1]]
        x = self._decoder.embed_tokens(tokens) + positions
        for index, layer in enumerate(self._decoder.layers):
            own, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            text = [_in_heads(own, project(normed)) for project in (own.k_proj, own.v_proj)]
            if done:
                text = [torch.cat(pair, 2) for pair in zip(self._past[index], text, strict=True)]
            past.append(text)
            x = x + _attend(own, normed, text, is_causal=not done)
            speech = [each.expand(len(x), -1, -1, -1) for each in self._speech[index]]
            normed = layer.encoder_attn_layer_norm(x)
            x = x + _attend(layer.encoder_attn, normed, speech, attn_mask=self._audible)
            x = _feed_forward(layer, x)
        self._past = past
        return self._decoder.layer_norm(x)


def _in_heads(attention: Any, x: Tensor) -> Tensor:
    return x.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)


def _attend(attention: Any, x: Tensor, memory: Sequence[Tensor], **mask: Any) -> Tensor:
    query, (key, value) = _in_heads(attention, attention.q_proj(x)), memory
    attended = F.scaled_dot_product_attention(query, key, value, **mask)
    return attention.out_proj(attended.transpose(1, 2).flatten(2))
