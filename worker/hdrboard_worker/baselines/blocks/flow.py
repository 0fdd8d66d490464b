"""Learned optical flow from a pyramid, warping and cost volumes, after Sun et al. (2018)."""

from collections.abc import Sequence
from itertools import pairwise, product

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.layers import activated, chain, conv, enlarge, halving
from hdrboard_worker.baselines.blocks.reach import reach_at_level, reach_of
from hdrboard_worker.baselines.blocks.warping import Steering, bounded, unit_length, warp


def cost_volume(fixed: Tensor, moving: Tensor, radius: int) -> Tensor:
    """A channel for each shift of up to `radius`, row by row: how well the features then match."""
    height, width = fixed.shape[-2:]
    padded = functional.pad(moving, [radius] * 4)
    matches = [
        (fixed * padded[..., top : top + height, left : left + width]).sum(1)
        for top, left in product(range(2 * radius + 1), repeat=2)
    ]
    return torch.stack(matches, 1)


class FlowStep(nn.Module):
    """Improves a flow by at most `radius` pixels, which is as far as it searches."""

    def __init__(self, width: int, radius: int) -> None:
        super().__init__()
        inputs = (2 * radius + 1) ** 2 + width + 2
        self.decode = chain(conv(inputs, width), conv(width, width), Steering(width, 2))
        self._radius, self.reach = radius, radius + reach_of(self.decode)

    def forward(self, fixed: Tensor, moving: Tensor, flow: Tensor) -> Tensor:
        costs = cost_volume(unit_length(fixed), unit_length(warp(moving, flow)), self._radius)
        return flow + bounded(self.decode(torch.cat([costs, fixed, flow], 1)), self._radius)


class PyramidFlow(nn.Module):
    """A level for each of `widths`, from half size down.

    `limit` is its longest flow along an axis, and `reach` allows for warping by that.
    """

    def __init__(self, channels: int, widths: Sequence[int], radius: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(
            activated(halving(finer, width), conv(width, width))
            for finer, width in pairwise([channels, *widths])
        )
        self.steps = nn.ModuleList(FlowStep(width, radius) for width in widths)
        self.stride = 1 << len(widths)
        self.limit = 2 * radius * (self.stride - 1)
        self.reach = self.limit + sum(
            reach_at_level(level, *layers)
            for level, layers in enumerate(zip(self.encoders, self.steps, strict=True), 1)
        )

    def forward(self, fixed: Tensor, moving: Tensor) -> Tensor:
        """The flow with which `warp` brings `moving` onto `fixed`."""
        precision = next(self.parameters()).dtype
        # Nothing holds the scale of these features, so training can take it past half precision.
        with torch.autocast(fixed.device.type, enabled=False):
            return self._estimate(fixed.to(precision), moving.to(precision))

    def _estimate(self, fixed: Tensor, moving: Tensor) -> Tensor:
        features = torch.cat([fixed, moving])
        pyramid = [features := encode(features) for encode in self.encoders]
        flow = fixed.new_zeros(len(fixed), 2, *features.shape[2:])
        for step, features in zip(reversed(self.steps), reversed(pyramid), strict=True):
            flow = 2 * enlarge(step(*features.chunk(2), flow))
        return flow


class FlowRegularization(nn.Module):
    """LiteFlowNet's (Hui et al., 2018): a mean of the flow around each pixel, with learned weights.

    These follow the picture and how badly it matches, so they can keep the edges of moving things.
    """

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.weigh = chain(conv(2 * channels, width), Steering(width, 9))

    def forward(self, fixed: Tensor, moving: Tensor, flow: Tensor) -> Tensor:
        weights = self.weigh(torch.cat([fixed, warp(moving, flow) - fixed], 1)).to(flow.dtype)
        around = functional.unfold(functional.pad(flow, [1] * 4, mode="replicate"), 3)
        neighbours = around.view(len(flow), 2, *weights.shape[1:])
        smoothed: Tensor = (neighbours * weights.softmax(1)[:, None]).sum(2)
        return smoothed
