"""Deformable convolution in plain PyTorch, and the alignment of features that is built on it."""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.layers import activated, conv, enlarge, leaky
from hdrboard_worker.baselines.blocks.multiscale import LEVELS, Pyramid
from hdrboard_worker.baselines.blocks.reach import reach_at_level, reach_of
from hdrboard_worker.baselines.blocks.warping import Steering, bounded, unit_length, warp

_TAPS = list(product(range(3), repeat=2))


class DeformableConv(nn.Conv2d):
    """A 3×3 convolution whose taps are moved and weighed anew at each pixel (Zhu et al., 2019).

    Each of `groups` of channels moves on its own, by at most `limit` pixels. Edges repeat outwards.
    """

    def __init__(self, width: int, groups: int, limit: int) -> None:
        super().__init__(width, width, 3)
        self.steer = Steering(width, len(_TAPS) * groups * 3)  # x, y and a weight
        self._limit, self.reach = limit, limit + 1

    def forward(self, features: Tensor, guide: Tensor) -> Tensor:  # type: ignore[override]
        """`guide` holds the features that decide where the taps go."""
        result, sides = features.new_zeros(()), features.shape[2:]
        steering = self.steer(guide).chunk(len(_TAPS), 1)
        grouped = features.reshape(len(features) * steering[0].shape[1] // 3, -1, *sides)
        grouped = grouped.contiguous()
        # Tap by tap, since the samples of all nine would take nine times the features' memory.
        for (row, column), tap in zip(_TAPS, steering, strict=True):
            offsets, weights = tap.reshape(-1, 3, *sides).split([2, 1], 1)
            place = offsets.new_tensor([column - 1, row - 1])[:, None, None]
            samples = warp(grouped, place + bounded(offsets, self._limit)) * (2 * weights.sigmoid())
            kernel = self.weight[:, :, row, column, None, None]
            bias = self.bias if row == column == 1 else None
            result = result + functional.conv2d(samples.reshape(features.shape), kernel, bias)
        return result


class _Level(nn.Module):
    """Aligns one level, given the guide and the result of the coarser one if it is `led`."""

    def __init__(self, width: int, groups: int, limit: int, *, led: bool) -> None:
        super().__init__()
        self.guide = activated(conv((2 + led) * width, width), conv(width, width))
        self.deform = DeformableConv(width, groups, limit)
        self.blend = activated(conv(2 * width, width)) if led else leaky()

    def forward(self, moving: Tensor, fixed: Tensor, *coarser: Tensor) -> tuple[Tensor, Tensor]:
        """The guide and the aligned features."""
        # Left to grow from level to level, a guide would overflow half precision.
        guide = unit_length(self.guide(torch.cat([moving, fixed, *coarser[:1]], 1)))
        return guide, self.blend(torch.cat([self.deform(moving, guide), *coarser[1:]], 1))


class DeformableAlignment(nn.Module):
    """Pyramid, cascading and deformable alignment, after EDVR (Wang et al., 2019)."""

    def __init__(self, width: int, groups: int, limit: int) -> None:
        super().__init__()
        self.pyramid = Pyramid(width)
        self.levels = nn.ModuleList(
            _Level(width, groups, limit, led=level < LEVELS - 1) for level in range(LEVELS)
        )
        self.cascade = _Level(width, groups, limit, led=False)
        self.reach = reach_of(self.cascade) + sum(
            reach_at_level(level, layer) for level, layer in enumerate(self.levels)
        )

    def forward(self, fixed: Tensor, *others: Tensor) -> list[Tensor]:
        """The features of each of `others`, moved onto those of `fixed`."""
        targets = self.pyramid(fixed)
        return [self._align(self.pyramid(moving), targets) for moving in others]

    def _align(self, moving: list[Tensor], fixed: list[Tensor]) -> Tensor:
        coarser: tuple[Tensor, ...] = ()
        for level in reversed(range(LEVELS)):
            coarser = self.levels[level](moving[level], fixed[level], *map(enlarge, coarser))
        aligned: Tensor = self.cascade(coarser[1], fixed[0])[1]
        return aligned
