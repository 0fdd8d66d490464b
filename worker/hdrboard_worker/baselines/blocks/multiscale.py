"""Blocks that work at several resolutions side by side."""

from itertools import accumulate

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.attention import (
    ChannelAttention,
    ChannelWeights,
    SpatialAttention,
)
from hdrboard_worker.baselines.blocks.layers import Branches, activated, conv, enlarge, halving
from hdrboard_worker.baselines.blocks.reach import reach_at_level, reach_of
from hdrboard_worker.baselines.blocks.residual import ResidualBlock

LEVELS = 3
"""Full, half and quarter size."""


class Pyramid(nn.ModuleList):
    """Features at each level, from the finest. It only merges pixels, and so adds no reach."""

    def __init__(self, width: int) -> None:
        super().__init__(activated(halving(width, width)) for _ in range(LEVELS - 1))

    def forward(self, features: Tensor) -> list[Tensor]:
        return list(accumulate(self, lambda finer, halve: halve(finer), initial=features))


class MultiScaleBlock(nn.Module):
    """After MIRNet (Zamir et al., 2020): attention at each level, then a choice among them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pyramid = Pyramid(width)
        self.streams = Branches(
            ResidualBlock(width, ChannelAttention(width), SpatialAttention()) for _ in range(LEVELS)
        )
        self.select = ChannelWeights(width, LEVELS * width)
        self.finish = conv(width, width)
        self.reach = reach_at_level(LEVELS - 1, self.streams) + reach_of(self.select, self.finish)

    def forward(self, features: Tensor) -> Tensor:
        levels = self.streams(self.pyramid(features))
        streams = [enlarge(each, 2**level) for level, each in enumerate(levels)]
        scores = self.select(sum(streams)).chunk(LEVELS, 1)
        shares = torch.stack([each.movedim(1, -1) for each in scores]).softmax(0).movedim(-1, 2)
        chosen = sum(share * stream for share, stream in zip(shares, streams, strict=True))
        result: Tensor = self.finish(chosen) + features
        return result
