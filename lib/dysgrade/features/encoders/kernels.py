"""The kernels that the encoder runs on: matrix products, and attention over packed recordings."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NARROWEST_FOR_ONEDNN = 16  # inputs; below this, reordering costs more than it saves

# oneDNN compiles half a megabyte for each shape, and nearly every batch has new ones. It keeps
# 1,024 of them, and PyTorch as many again in each thread.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "512")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def prefers_onednn() -> bool:
    """oneDNN wins where there is AVX-512, which PyTorch's default BLAS leaves idle on AMD."""
    return torch.backends.mkldnn.is_available() and (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
    )


class OneDnnLinear(nn.Module):
    """A frozen linear layer, for inference.

    Weights `packed` in oneDNN's own layout are about 4 % quicker. The others stay in the
    checkpoint's mapped file, so they take no time to load.
    """

    def __init__(self, linear: nn.Linear, packed: bool = True) -> None:
        super().__init__()
        weight = linear.weight.detach().contiguous()  # any other takes a far slower path
        self.weights = torch.ops.mkldnn._reorder_linear_weight(weight, 512) if packed else weight
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weights, self.bias, "none", [], "")


def use_onednn(module: nn.Module, packed: bool = True) -> None:
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.in_features >= NARROWEST_FOR_ONEDNN:
                setattr(parent, name, OneDnnLinear(child, packed))
    # The few weights that are left would keep the whole checkpoint's file mapped in memory.
    for weight in module.parameters() if packed else ():
        weight.data = weight.data.clone()


class Packing:
    """Recordings laid end to end, so that no linear layer spends work on padding."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        counts = torch.tensor(self.lengths)[:, None]
        steps = torch.arange(max(self.lengths))
        valid = steps < counts
        self.valid = valid.to(device)  # (recordings, longest)
        self._sources = (counts.cumsum(0) - counts + steps * valid).flatten().to(device)
        self._kept = valid.flatten().nonzero()[:, 0].to(device)

    def pad(self, packed: Tensor) -> Tensor:
        """(frames, ...) to (recordings, longest, ...). Callers must mask what is not `valid`."""
        return packed.index_select(0, self._sources).unflatten(0, self.valid.shape)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._kept)


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    packing: Packing,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attention within each recording. transformers hands us the packing as its mask."""
    # On a card a call costs more than padding, and a training batch is of one length anyway.
    if torch.is_inference_mode_enabled() and not query.is_cuda:
        recordings = zip(*(x.split(packing.lengths, 2) for x in (query, key, value)), strict=True)
        each = (F.scaled_dot_product_attention(q, k, v, scale=scaling) for q, k, v in recordings)
        return torch.cat([attended.transpose(1, 2) for attended in each], dim=1), None
    query, key, value = (
        packing.pad(x[0].transpose(0, 1)).transpose(1, 2) for x in (query, key, value)
    )
    attended = F.scaled_dot_product_attention(
        query, key, value, packing.valid[:, None, None], dropout, scale=scaling
    )
    return packing.pack(attended.transpose(1, 2))[None], None
