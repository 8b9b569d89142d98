import copy

import pytest
import torch

from dysgrade.models.network.kernels import freeze_on_onednn


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
def test_frozen_layers_give_pytorchs_values_and_gradients():
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(32, 48), torch.nn.GELU(), torch.nn.Linear(48, 20))
    freeze_on_onednn(fast := copy.deepcopy(plain.requires_grad_(False)))
    x, found = torch.randn(1, 7, 32, requires_grad=True), []
    for model in (plain, copy.deepcopy(fast)):
        y = model(x)
        found.append((y, *torch.autograd.grad(y.square().sum(), x)))
    torch.testing.assert_close(*found)
