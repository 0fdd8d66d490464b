"""After the entry of Samsung Research Bangalore in the multi-frame track of NTIRE 2021.

A U-Net of double-convolution residual blocks, with an encoder for each frame. Its decoder takes
skip connections from all three.
"""

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.layers import Branches, doubling, halving
from hdrboard_worker.baselines.blocks.reach import reach_at_level, reach_of
from hdrboard_worker.baselines.blocks.residual import DoubleConvBlock
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views

_FRAMES = 3
_HALVINGS = 3


class _Level(nn.Module):
    """From the features of each frame to merged ones, by way of all the levels below."""

    def __init__(self, width: int, growth: int, blocks: int, halvings: int) -> None:
        super().__init__()
        wider = width + growth
        self.encoders = Branches(DoubleConvBlock(width, width) for _ in range(_FRAMES))
        self.down = Branches(halving(width, wider) for _ in range(_FRAMES))
        self.below = (
            _Level(wider, growth, blocks, halvings - 1) if halvings > 1 else _Body(wider, blocks)
        )
        self.up = doubling(wider, width)
        self.decoder = DoubleConvBlock((_FRAMES + 1) * width, width)
        self.reach = reach_of(self.encoders, self.decoder) + reach_at_level(1, self.below)

    def forward(self, frames: list[Tensor]) -> Tensor:
        skips = self.encoders(frames)
        below = self.up(self.below(self.down(skips)))
        decoded: Tensor = self.decoder(torch.cat([below, *skips], 1))
        return decoded


class _Body(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        inputs = [_FRAMES * width] + [width] * (blocks - 1)
        self.blocks = nn.Sequential(*(DoubleConvBlock(each, width) for each in inputs))

    def forward(self, frames: list[Tensor]) -> Tensor:
        merged: Tensor = self.blocks(torch.cat(frames, 1))
        return merged


class Samsung(Network):
    shapes = Shapes(
        small=Shape(width=24, blocks=2, fold=2, floats_per_pixel=200),
        full=Shape(width=64, blocks=6, floats_per_pixel=1500),
    )
    halvings = _HALVINGS

    def make_layers(self, shape: Shape) -> None:
        self.stems = Branches(shape.stem(VIEW) for _ in range(_FRAMES))
        self.unet = _Level(shape.width, shape.width // shape.fold**2, shape.blocks, _HALVINGS)
        self.head = shape.head()

    def restore(self, views: Views, start: Tensor) -> Tensor:
        return start.add(self.head(self.unet(self.stems(views))))
