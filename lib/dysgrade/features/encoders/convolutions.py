"""The encoder's convolutions: as plain matrix products, and in two exact forms that need fewer."""

import torch
from torch import Tensor, nn


def frozen_linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    linear.weight = nn.Parameter(weight.detach().contiguous(), requires_grad=False)
    linear.bias = bias  # type: ignore[assignment]
    return linear


class Convolution(nn.Module):
    """(frames, channels) in and out, as one product with each output frame's patch."""

    def __init__(self, conv: nn.Conv1d) -> None:
        super().__init__()
        self.window = conv.kernel_size[0], conv.stride[0]
        self.product = frozen_linear(conv.weight.transpose(1, 2).flatten(1), conv.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x.unfold(0, *self.window).transpose(1, 2).flatten(1).contiguous())


class PairedConvolution(nn.Module):
    """Kernel 3 at stride 2, with five products for two output frames in place of six.

    The two patches (a, b, c) and (c, d, e) share the term (w0 + w2) c, as in Winograd's method.
    """

    window = (3, 2)

    def __init__(self, plain: Convolution) -> None:
        super().__init__()
        w0, w1, w2 = plain.product.weight.chunk(3, dim=1)
        self.shared = frozen_linear(w0 + w2, plain.product.bias)
        self.first = frozen_linear(torch.cat([w0, w1], dim=1))
        self.second = frozen_linear(torch.cat([w1, w2], dim=1))

    def forward(self, x: Tensor) -> Tensor:
        a, b, c = x.unfold(0, 3, 4).unbind(2)
        d, e = x[3:-1:4], x[4::4]  # an odd last patch has no partner
        shared, pairs = self.shared(c.contiguous()), len(e)
        output = shared.new_empty(len(shared) + pairs, shared.shape[1])
        first, second = torch.cat([a, b], dim=1), torch.cat([d, e], dim=1)
        first[:, : x.shape[1]] -= c
        second[:, x.shape[1] :] -= c[:pairs]
        torch.add(self.first(first), shared, out=output[0::2])
        torch.add(self.second(second), shared[:pairs], out=output[1::2])
        return output


class FourierConvolution(nn.Module):
    """Stands in for the long, grouped filter that encodes position, by overlap-save.

    The transforms are real matrices. Unlike an FFT, they skip the padding and need no transposes.
    """

    def __init__(self, conv: nn.Conv1d) -> None:
        super().__init__()
        self.taps, self.groups, self.bias = conv.kernel_size[0], conv.groups, conv.bias
        size = 2 * self.taps
        # Rows are each frequency's real and imaginary part.
        self.transform = torch.view_as_real(torch.fft.rfft(torch.eye(size))).flatten(1).T
        units = torch.kron(torch.eye(self.taps + 1), torch.tensor([[1], [1j]]))
        self.inverses = [torch.fft.irfft(units * factor).T for factor in (1, -1j)]
        spectra = torch.fft.rfft(conv.weight.detach(), size).unflatten(0, (self.groups, -1))
        # For the real and the imaginary part: (groups, frequencies, inputs, outputs).
        self.filters = torch.view_as_real(spectra).permute(4, 0, 3, 2, 1).contiguous()

    def forward(self, x: Tensor) -> Tensor:
        """(recordings, channels, frames), padded by half the taps on each side as the model is."""
        recordings, channels, length = x.shape
        taps, half, groups = self.taps, self.taps // 2, self.groups
        frames = length + 2 * half - taps + 1
        x = x.unflatten(1, (groups, -1)).permute(1, 3, 0, 2).flatten(2)
        blocks = []
        for start in range(0, frames, taps):
            heard = x[:, max(0, start - half) : start - half + 2 * taps]
            spectra = self.transform[:, max(0, half - start) :][:, : heard.shape[1]] @ heard
            spectra = spectra.view(groups, taps + 1, 2 * recordings, -1)
            real, imaginary = (
                inverse[: min(taps, frames - start)] @ (spectra @ part).view(groups, -1, x.shape[2])
                for inverse, part in zip(self.inverses, self.filters, strict=True)
            )
            blocks.append(real + imaginary)
        output = torch.cat(blocks, dim=1).unflatten(2, (recordings, -1)).permute(2, 1, 0, 3)
        output = output.reshape(recordings, frames, channels)
        return (output if self.bias is None else output + self.bias).mT
