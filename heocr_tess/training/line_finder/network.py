"""The line finder's network: a small U-Net."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from heocr_read.layout.maps import Channel

_WIDTHS = (16, 32, 48, 64, 64)  # Channels at 1/2 to 1/32 of the page's scale.


class Convolution(nn.Module):
    """A 2-D convolution whose kernels are stored as one matrix, the form that Muon updates."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int] = (3, 3),
        stride: int = 1,
        dilation: int = 1,
        gain: float = 1,
    ) -> None:
        super().__init__()
        fan_in = inputs * kernel[0] * kernel[1]
        self.matrix = nn.Parameter(torch.randn(outputs, fan_in) * gain * (2 / fan_in) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self._shape, self._stride, self._dilation = (outputs, *kernel, inputs), stride, dilation
        self._padding = [dilation * (side - 1) // 2 for side in kernel]

    def forward(self, x: Tensor) -> Tensor:
        kernels = self.matrix.view(self._shape).permute(0, 3, 1, 2)
        return functional.conv2d(x, kernels, self.bias, self._stride, self._padding, self._dilation)


class Residual(nn.Module):
    """A convolution with a skip connection, followed by ReLU."""

    def __init__(self, width: int, kernel: tuple[int, int] = (3, 3), dilation: int = 1) -> None:
        super().__init__()
        self.convolution = Convolution(width, width, kernel, dilation=dilation, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return (self.convolution(x) + x).relu_()


class LineFinder(nn.Module):
    """A U-Net. Long kernels at the coarse scales let it see the length of a gutter or a table."""

    def __init__(self) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth, last = _WIDTHS
        self.down = nn.ModuleList(
            [
                nn.Sequential(Convolution(1, half, (6, 6), 2), nn.ReLU(True)),
                nn.Sequential(
                    Convolution(half, quarter, stride=2), nn.ReLU(True), Residual(quarter)
                ),
                nn.Sequential(
                    Convolution(quarter, eighth, stride=2),
                    nn.ReLU(True),
                    Residual(eighth),
                    Residual(eighth, (7, 1)),
                ),
                nn.Sequential(
                    Convolution(eighth, sixteenth, stride=2),
                    nn.ReLU(True),
                    Residual(sixteenth, (7, 1)),
                    Residual(sixteenth, (1, 7)),
                ),
                nn.Sequential(
                    Convolution(sixteenth, last, stride=2),
                    nn.ReLU(True),
                    Residual(last, (7, 1)),
                    Residual(last, (1, 7)),
                    Residual(last, dilation=2),
                ),
            ]
        )
        self.narrow = nn.ModuleList(
            Convolution(wide, narrow, (1, 1), gain=0.5) for narrow, wide in pairwise(_WIDTHS)
        )
        self.up = nn.ModuleList(
            [
                Residual(half),
                Residual(quarter),
                nn.Sequential(Residual(eighth), Residual(eighth, (1, 7))),
                nn.Sequential(Residual(sixteenth), Residual(sixteenth, (7, 1))),
            ]
        )
        self.head = Convolution(half, 4 + len(Channel), (1, 1), gain=0.1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the band map, and the other channels at half its resolution."""
        skips = []
        for stage in self.down:
            skips.append(x := stage(x))
        for skip, narrow, stage in reversed(list(zip(skips, self.narrow, self.up, strict=False))):
            x = stage(functional.interpolate(narrow(x), scale_factor=2) + skip)
        x = self.head(x)
        return functional.pixel_shuffle(x[:, :4], 2), x[:, 4:]
