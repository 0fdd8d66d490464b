"""Parts that several methods share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, padding=(size - 1) // 2)


def box_blur(images: Tensor, radius: int) -> Tensor:
    """The mean of the square around each pixel. Edges repeat outwards."""
    side, (height, width) = 2 * radius + 1, images.shape[-2:]
    padded = functional.pad(images.reshape(-1, height, width), [radius] * 4, mode="replicate")
    for axis, length in ((1, height), (2, width)):
        total = padded.narrow(axis, 0, length).clone()
        for start in range(1, side):  # several times as fast as avg_pool2d on a CPU
            total += padded.narrow(axis, start, length)
        padded = total
    return padded.div_(side**2).reshape(images.shape)


def warp(images: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the value that lies `flow` (x, y) pixels away."""
    height, width = images.shape[-2:]
    x = flow[:, 0] + torch.arange(width, device=flow.device)
    y = flow[:, 1] + torch.arange(height, device=flow.device)[:, None]
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    return functional.grid_sample(images, grid, mode, "border", align_corners=False)


class ResidualBlock(nn.Sequential):
    def __init__(self, channels: int) -> None:
        super().__init__(conv(channels, channels), nn.ReLU(inplace=True), conv(channels, channels))

    def forward(self, features: Tensor) -> Tensor:
        residual: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return residual.add_(features)


class UNet(nn.Module):
    """A level for each of `widths`, each half the size of the one before."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        width, *deeper = widths
        self.encode, self.decode = ResidualBlock(width), ResidualBlock(width)
        self.below = None
        if deeper:
            self.below = nn.Sequential(
                conv(width, deeper[0], size=2, stride=2),
                UNet(deeper),
                nn.ConvTranspose2d(deeper[0], width, 2, stride=2),
            )

    def forward(self, features: Tensor) -> Tensor:
        features = self.encode(features)
        if self.below is not None:
            features = self.below(features).add_(features)
        decoded: Tensor = self.decode(features)
        return decoded
