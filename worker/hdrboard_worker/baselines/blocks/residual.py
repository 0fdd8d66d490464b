"""Blocks that add two convolutions to their input."""

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.layers import SLOPE, chain, conv


class ResidualBlock(nn.Sequential):
    def __init__(self, channels: int, *gates: nn.Module, slope: float = SLOPE) -> None:
        """`gates`, such as attention, weigh what is added."""
        convs = chain(conv(channels, channels), conv(channels, channels), slope=slope)
        super().__init__(*convs, *gates)

    def forward(self, features: Tensor) -> Tensor:
        residual: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return residual.add_(features)


class DoubleConvBlock(nn.Module):
    """It has PReLUs, and a 1×1 convolution as its shortcut, so it can change the width."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convs = nn.Sequential(
            conv(inputs, outputs), nn.PReLU(outputs), conv(outputs, outputs), nn.PReLU(outputs)
        )
        self.shortcut = conv(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.convs(features) + self.shortcut(features)
        return result
