"""After HDRVideo-GAN (Anand et al., 2021), without the discriminator, which only training needs.

A frame and the one before it are denoised, each by the network for its exposure. Optical flow
brings the earlier onto the later, and a generator makes the HDR frame from the two.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.flow import FlowRegularization, PyramidFlow
from hdrboard_worker.baselines.blocks.layers import Branches, activated, conv, enlarge
from hdrboard_worker.baselines.blocks.reach import reach_of
from hdrboard_worker.baselines.blocks.residual import ResidualBlock
from hdrboard_worker.baselines.blocks.unet import UNet
from hdrboard_worker.baselines.blocks.warping import warp
from hdrboard_worker.baselines.methods.video_rescale import encoded_gains
from hdrboard_worker.baselines.network import (
    BLUR_RADIUS,
    DETAIL_GAIN,
    VIEW,
    Shape,
    Shapes,
    SizedMethod,
    blur_and_detail,
)

_FLOW_LEVELS = 3
_SEARCH_RADIUS = 4


class Generated(NamedTuple):
    frame: Tensor
    flow: Tensor
    """With which `warp` brings the frame before onto this one."""


class Denoiser(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        unet = UNet(_widths(shape), _basic_unit)
        self.layers = nn.Sequential(shape.stem(6), unet, shape.head())
        self.reach = reach_of(self.layers) + BLUR_RADIUS // shape.fold

    def forward(self, frame: Tensor) -> Tensor:
        blurred, detail = blur_and_detail(frame)
        correction: Tensor = self.layers(torch.cat([2 * frame - 1, detail], 1))
        return blurred + correction / DETAIL_GAIN


class Generator(nn.Module):
    """Its residual blocks work at a quarter of the size. It mixes two frames, and corrects that."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        widths = _widths(shape)

        def block(width: int) -> nn.Module:
            if width != widths[-1]:
                return _basic_unit(width)
            return nn.Sequential(*(ResidualBlock(width) for _ in range(shape.blocks // 2)))

        self.layers = nn.Sequential(shape.stem(2 * VIEW), UNet(widths, block), shape.head(6))

    def forward(self, pair: Tensor, scales: Tensor) -> Tensor:
        rescaled = pair / scales
        _, detail = blur_and_detail(rescaled)
        views = torch.cat([2 * pair - 1, 4 * rescaled - 1, detail], 2).flatten(1, 2)
        share, correction = self.layers(views).to(pair.dtype).chunk(2, 1)
        before, frame = rescaled.unbind(1)
        mixed: Tensor = torch.lerp(frame, before, share.sigmoid()) + correction / DETAIL_GAIN
        return mixed


class HdrVideoGanNoDenoiser(SizedMethod):
    """The paper's ablation. A `pair` is batch × 2 × RGB × height × width, the earlier first."""

    shapes = Shapes(
        small=Shape(width=24, blocks=4, fold=2, floats_per_pixel=150),
        full=Shape(width=64, blocks=8, floats_per_pixel=500),
    )
    halvings = _FLOW_LEVELS

    def make_layers(self, shape: Shape) -> None:
        widths = [shape.width] * _FLOW_LEVELS
        self.flow = PyramidFlow(3, widths, _SEARCH_RADIUS // shape.fold**2)
        self.regularize = FlowRegularization(3, shape.width // 2)
        self.generator = Generator(shape)

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        pair, gains = frames[:, :2], gains[:, :2]
        return self.generate(self.denoise(pair, gains), gains).frame

    def denoise(self, pair: Tensor, gains: Tensor) -> Tensor:
        return pair

    def generate(self, pair: Tensor, gains: Tensor) -> Generated:
        scales = encoded_gains(gains)
        flow = self._estimate_flow(pair, scales)
        # These pixels reach the result, and single precision rounds positions anew in each tile.
        before = warp(pair[:, 0].double(), flow.double()).to(pair.dtype)
        aligned = torch.stack([before, pair[:, 1]], 1)
        return Generated(self.generator(aligned, scales), flow)

    def _estimate_flow(self, pair: Tensor, scales: Tensor) -> Tensor:
        # Both at the longer exposure, so that they clip alike.
        matched = (pair * (scales.amax(1, keepdim=True) / scales)).clamp(max=1)
        fold = self.shape.fold
        moving, fixed = (functional.avg_pool2d(2 * each - 1, fold) for each in matched.unbind(1))
        return fold * enlarge(self.regularize(fixed, moving, self.flow(fixed, moving)), fold)


class HdrVideoGan(HdrVideoGanNoDenoiser):
    def make_layers(self, shape: Shape) -> None:
        self.denoisers = Branches(Denoiser(shape) for _ in ("short", "long"))
        super().make_layers(shape)

    def denoise(self, pair: Tensor, gains: Tensor) -> Tensor:
        is_long_first = (gains[:, 0] > gains[:, 1]).view(-1, 1, 1, 1, 1)

        def swapped(frames: Tensor) -> Tensor:
            return torch.where(is_long_first, frames.flip(1), frames)

        return swapped(torch.stack(self.denoisers(swapped(pair).unbind(1)), 1))


def _widths(shape: Shape) -> list[int]:
    """Of each level down to a quarter of the size. Folding takes the place of the first."""
    return [shape.width * factor for factor in (1, 2, 4) if factor * shape.fold <= 4]


def _basic_unit(width: int) -> nn.Module:
    return activated(conv(width, width))
