"""The encoder's frozen linear layers on oneDNN, with the gradient that LoRA needs."""

from typing import Any

import torch
from torch import Tensor, nn

from dysgrade.features.encoders.kernels import OneDnnLinear


class FrozenLinear(nn.Linear):
    """It stays a `Linear`, with the same weights, so that adapters attach to it."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight, self.bias = linear.weight, linear.bias
        transposed = nn.Linear(self.out_features, self.in_features, bias=False, device="meta")
        transposed.weight = nn.Parameter(linear.weight.T.contiguous(), requires_grad=False)
        self._products = _Shared(OneDnnLinear(linear), OneDnnLinear(transposed))

    def forward(self, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        return _Product.apply(x, self._products)


class _Shared:
    """oneDNN's copies of the weights, which every fold's copy of the encoder shares."""

    def __init__(self, forward: OneDnnLinear, backward: OneDnnLinear) -> None:
        self.forward, self.backward = forward, backward

    def __deepcopy__(self, memo: object) -> _Shared:
        return self


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, products: _Shared) -> Tensor:
        context.products = products
        return products.forward(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.products.backward(gradients[0].contiguous()), None


def freeze_on_onednn(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, FrozenLinear(child))
        else:
            freeze_on_onednn(child)
