"""wav2vec 2.0 without padding: our front end and batching around transformers' own layers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import normalises
from dysgrade.features.encoders.convolutions import (
    Convolution,
    FourierConvolution,
    PairedConvolution,
)
from dysgrade.features.encoders.kernels import Packing, packed_attention, use_onednn

TILE_FRAMES = 32

transformers.AttentionInterface.register("packed", packed_attention)


def standardise(audio: np.ndarray) -> np.ndarray:
    return ((audio - audio.mean()) / np.sqrt(audio.var() + 1e-7)).astype(np.float32)


def preparation(folder: Path) -> Callable[[np.ndarray], np.ndarray]:
    """The function that makes samples into what this checkpoint was trained on."""
    return standardise if normalises(folder) else lambda audio: audio.astype(np.float32)


class ConvolutionalLayers(nn.Module):
    """The convolutional layers as matrix products, for one recording at a time."""

    def __init__(self, layers: Sequence[Any]) -> None:
        super().__init__()
        self.activation = layers[0].activation
        self.norms = nn.ModuleList(getattr(layer, "layer_norm", nn.Identity()) for layer in layers)
        first, *rest = (Convolution(layer.conv) for layer in layers)
        self.first, self.window, self.rest = first.product, first.window, nn.ModuleList(rest)
        self.reach, self.hop = 1, 1  # of one output frame, in frames of the first layer
        for kernel, stride in (layer.window for layer in rest):
            self.reach, self.hop = self.reach + (kernel - 1) * self.hop, self.hop * stride

    def forward(self, waveform: Tensor) -> Tensor:
        """(samples,) to (frames, channels)."""
        patches, first_layer = self._first_layer(waveform.unfold(0, *self.window))
        frames = (len(patches) - self.reach) // self.hop + 1
        # On a CPU, whole-recording arrays miss the cache and fragment the heap by gigabytes.
        tiles = 1 if waveform.is_cuda else ceil(frames / TILE_FRAMES)
        edges = [frames * tile // tiles for tile in range(tiles + 1)]
        spans = [slice(a * self.hop, (b - 1) * self.hop + self.reach) for a, b in pairwise(edges)]
        return torch.cat([self._later_layers(first_layer(patches[span])) for span in spans])

    def _first_layer(self, patches: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """The patches, and the layer as a function that acts on each patch alone."""
        norm, weight = self.norms[0], self.first.weight
        if not isinstance(norm, nn.GroupNorm):
            return patches.to(weight.dtype), lambda x: norm(self.first(x))
        # Each channel is normalised over time. Its variance follows from the covariance of the
        # ten-sample patches, so the norm folds into the weights.
        centred, exact = (patches - patches.mean(0)).double(), weight.double()
        variance = ((exact @ (centred.T @ centred / len(centred))) * exact).sum(1)
        scaled = (exact * (norm.weight * (variance + norm.eps).rsqrt())[:, None]).to(weight.dtype)
        return centred.to(weight.dtype), lambda x: F.linear(x, scaled, norm.bias)

    def _later_layers(self, x: Tensor) -> Tensor:
        x = self.activation(x)
        for layer, norm in zip(self.rest, self.norms[1:], strict=True):
            x = self.activation(norm(layer(x)))
        return x


class Encoder(nn.Module):
    """A frozen wav2vec 2.0 model. A recording's output does not depend on its batch."""

    def __init__(self, backbone: Any, head: nn.Module | None) -> None:
        super().__init__()
        self.config = backbone.config
        self.config._attn_implementation = "packed"
        self.front_end = ConvolutionalLayers(backbone.feature_extractor.conv_layers)
        self.projection = backbone.feature_projection
        self.transformer = backbone.encoder
        self.head = head
        nn.utils.parametrize.remove_parametrizations(self.transformer.pos_conv_embed.conv, "weight")

    def tune_for_inference(self, onednn: bool) -> None:
        """Change to the kernels that are quickest on a CPU. They pass no gradient."""
        if self.front_end.first.weight.dtype == torch.float32:  # they would round more in 16 bits
            layers, position = self.front_end.rest, self.transformer.pos_conv_embed
            for index, layer in enumerate(layers):
                if isinstance(layer, Convolution) and layer.window == PairedConvolution.window:
                    layers[index] = PairedConvolution(layer)
            position.conv = FourierConvolution(position.conv)
        if onednn:
            use_onednn(self)

    def hidden_states(self, convolved: Tensor, packing: Packing) -> Iterator[Tensor]:
        """Each layer's output, (frames, width), from the front end's packed output.

        The last one is what the model's head sees. Dropout and LayerDrop act in training mode.
        """
        transformer, norm_last = self.transformer, self.config.do_stable_layer_norm
        x = self.projection(convolved)[0]
        position = transformer.pos_conv_embed(packing.pad(x) * packing.valid[..., None])
        x = x + packing.pack(position)
        x = transformer.dropout(x if norm_last else transformer.layer_norm(x))[None]
        for layer in transformer.layers:
            if not (self.training and torch.rand([]) < self.config.layerdrop):
                x = layer(x, attention_mask=packing)
            last = layer is transformer.layers[-1]
            yield transformer.layer_norm(x[0]) if norm_last and last else x[0]

    def forward(self, waveforms: Sequence[Tensor]) -> tuple[list[Tensor], list[int]]:
        """Every layer's packed frames, and the number of frames in each recording."""
        convolved = [self.front_end(waveform) for waveform in waveforms]
        packing = Packing([len(frames) for frames in convolved], convolved[0].device)
        return list(self.hidden_states(torch.cat(convolved), packing)), packing.lengths


class PlainEncoder(nn.Module):
    """Any other speech encoder, such as HuBERT or WavLM, run by transformers alone."""

    def __init__(self, backbone: Any, head: nn.Module | None) -> None:
        super().__init__()
        self.config, self.backbone, self.head = backbone.config, backbone, head

    def forward(self, waveforms: Sequence[Tensor]) -> tuple[list[Tensor], list[int]]:
        outputs = [
            self.backbone(waveform[None].to(self.backbone.dtype), output_hidden_states=True)
            for waveform in waveforms
        ]
        layers = [(*output.hidden_states[1:-1], output.last_hidden_state) for output in outputs]
        states = [torch.cat(layer, dim=1)[0] for layer in zip(*layers, strict=True)]
        return states, [output.last_hidden_state.shape[1] for output in outputs]


def load_encoder(
    folder: Path, device: torch.device, precision: str = "float32"
) -> Encoder | PlainEncoder:
    """The checkpoint in evaluation mode. `head` is None unless it holds a trained CTC head."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, local_files_only=True)
        model, report = transformers.AutoModelForCTC.from_pretrained(
            folder, config=config, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # each weight format fails in its own way
        cause = str(error).partition("\n")[0]
        raise UserError(f"{folder} is not a usable speech checkpoint: {cause}") from None
    missing = {key for key in report["missing_keys"] if "masked_spec_embed" not in key}
    if lost := {key for key in missing if not key.startswith("lm_head")}:
        raise UserError(f"The checkpoint {folder} lacks weights, such as {min(lost)}.")
    fast = config.model_type == "wav2vec2" and not config.add_adapter
    encoder = (Encoder if fast else PlainEncoder)(
        model.base_model, None if missing else model.lm_head
    )
    return encoder.requires_grad_(False).eval().to(device, getattr(torch, precision))
