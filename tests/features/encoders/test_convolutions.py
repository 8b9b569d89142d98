import pytest
import torch
from torch import nn

from dysgrade.features.encoders.convolutions import (
    Convolution,
    FourierConvolution,
    PairedConvolution,
)


@pytest.mark.parametrize("bias", [False, True])
@torch.no_grad()
def test_the_paired_form_equals_pytorchs_convolution_at_every_length(bias):
    torch.manual_seed(0)
    conv = nn.Conv1d(6, 5, 3, 2, bias=bias)
    paired = PairedConvolution(Convolution(conv))
    for frames in range(3, 20):
        x = torch.randn(frames, 6)
        torch.testing.assert_close(paired(x), conv(x.T).T)


@pytest.mark.parametrize("taps", [7, 8])
@torch.no_grad()
def test_the_fourier_form_equals_pytorchs_convolution_at_every_length(taps):
    torch.manual_seed(0)
    conv = nn.Conv1d(6, 6, taps, padding=taps // 2, groups=2)
    fourier = FourierConvolution(conv)
    for frames in range(1, 30):
        x = torch.randn(3, 6, frames)
        torch.testing.assert_close(fourier(x), conv(x))
