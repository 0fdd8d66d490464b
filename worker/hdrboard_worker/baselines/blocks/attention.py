"""Blocks that weigh features.

Where the papers pool over the whole image, these pool over a window around each pixel. A tile
then gives what the whole image does, and a large image what the patches of training did.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.filters import column_mean, row_mean, window_mean
from hdrboard_worker.baselines.blocks.layers import Branches, chain, conv, leaky

POOLING_RADIUS = 6

_REDUCTION = 4


class ReferenceAttention(nn.Module):
    """Damps each frame where it would spoil the middle one (AHDRNet, Yan et al., 2019)."""

    def __init__(self, width: int, frames: int = 3) -> None:
        super().__init__()
        self.maps = Branches(
            chain(conv(2 * width, width), conv(width, width)) for _ in range(frames - 1)
        )

    def forward(self, frames: Sequence[Tensor]) -> Tensor:
        """The features of all frames, joined along the channels."""
        others = list(frames)
        reference = others.pop(len(frames) // 2)
        maps = self.maps(torch.cat([other, reference], 1) for other in others)
        damped = [other * weights.sigmoid_() for other, weights in zip(others, maps, strict=True)]
        return torch.cat([reference, *damped], 1)


class SpatialAttention(nn.Module):
    """A weight for each pixel, from the mean and the peak of its channels (Woo et al., 2018)."""

    def __init__(self) -> None:
        super().__init__()
        self.map = conv(2, 1, 5)

    def forward(self, features: Tensor) -> Tensor:
        summary = torch.stack([features.mean(1), features.max(1).values], 1)
        return features * torch.sigmoid(self.map(summary))


class ChannelWeights(nn.Module):
    """Squeeze and excitation (Hu et al., 2018), up to its last activation."""

    reach = POOLING_RADIUS

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.squeeze = conv(width, width // _REDUCTION, 1)
        self.excite = nn.Sequential(leaky(), conv(width // _REDUCTION, outputs, 1))

    def forward(self, features: Tensor) -> Tensor:
        # Squeezing before pooling gives the same, with fewer channels to pool.
        weights: Tensor = self.excite(window_mean(self.squeeze(features), POOLING_RADIUS))
        return weights


class ChannelAttention(ChannelWeights):
    def __init__(self, width: int) -> None:
        super().__init__(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features * super().forward(features).sigmoid_()


class CoordinateAttention(nn.Module):
    """Weighs channels by their means along the row and along the column (Hou et al., 2021)."""

    reach = POOLING_RADIUS

    def __init__(self, width: int) -> None:
        super().__init__()
        self.squeeze = conv(width, width // _REDUCTION, 1)
        self.excite = Branches(
            nn.Sequential(leaky(), conv(width // _REDUCTION, width, 1)) for _ in range(2)
        )

    def forward(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(features)
        across, down = self.excite(
            mean(squeezed, POOLING_RADIUS) for mean in (row_mean, column_mean)
        )
        return features * torch.sigmoid(across) * torch.sigmoid(down)


class GatedChannelTransformation(nn.Module):
    """Channels compete or cooperate, by their energy against the others' (Yang et al., 2020)."""

    reach = POOLING_RADIUS

    def __init__(self, width: int) -> None:
        super().__init__()
        self.emphasis = nn.Parameter(torch.ones(width))
        self.gain = nn.Parameter(torch.full([width], 0.01))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, features: Tensor) -> Tensor:
        squares = features.to(self.gain.dtype).square()  # which half precision may not hold
        energy = (window_mean(squares, POOLING_RADIUS) + 1e-5).sqrt().movedim(1, -1) * self.emphasis
        relative = energy * (energy.square().mean(-1, keepdim=True) + 1e-5).rsqrt()
        return features * (1 + torch.addcmul(self.bias, self.gain, relative).tanh()).movedim(-1, 1)
