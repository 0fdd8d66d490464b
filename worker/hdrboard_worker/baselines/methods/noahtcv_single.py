"""After the entry with which NOAHTCV won the single-frame track of NTIRE 2021.

One network denoises. A second invents what clipping removed, from features that are masked where
it did. A U-Net with coordinate attention refines the results of both.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.attention import CoordinateAttention
from hdrboard_worker.baselines.blocks.masked import MaskedConvs
from hdrboard_worker.baselines.blocks.multiscale import LEVELS, MultiScaleBlock
from hdrboard_worker.baselines.blocks.residual import ResidualBlock
from hdrboard_worker.baselines.blocks.unet import UNet
from hdrboard_worker.baselines.network import LDR, VIEW, Network, Shape, Shapes, Views

_MASKED_LAYERS = 3


class _Hallucination(nn.Module):
    def __init__(self, shape: Shape, widths: list[int]) -> None:
        super().__init__()
        self.stem = shape.stem(VIEW + 3)
        self.masked = MaskedConvs(shape.width, _MASKED_LAYERS)
        self.finish = nn.Sequential(UNet(widths), shape.head())
        self._fold = shape.fold

    def forward(self, view: Tensor, denoising: Tensor) -> Tensor:
        clipped = torch.sigmoid(20 * (view[:, LDR] - 0.8))  # a half at 90% of white
        validity = 1 - functional.avg_pool2d(clipped.mean(1, keepdim=True), self._fold)
        features = self.masked(self.stem(torch.cat([view, denoising], 1)), validity)
        return clipped.mul(self.finish(features))


def _attentive_block(width: int) -> ResidualBlock:
    return ResidualBlock(width, CoordinateAttention(width))


class NoahTcvSingle(Network):
    shapes = Shapes(
        small=Shape(width=24, blocks=1, fold=2, floats_per_pixel=140),
        full=Shape(width=64, blocks=3, floats_per_pixel=1100),
    )
    halvings = LEVELS - 1

    def make_layers(self, shape: Shape) -> None:
        # Folding takes the place of a U-Net's first halving.
        widths = [shape.width * level for level in range(1, LEVELS + 2 - shape.fold)]
        blocks = (MultiScaleBlock(shape.width) for _ in range(shape.blocks))
        self.denoise = nn.Sequential(shape.stem(VIEW), *blocks, shape.head())
        self.hallucinate = _Hallucination(shape, widths)
        self.refine = nn.Sequential(
            shape.stem(VIEW + 6), UNet(widths, _attentive_block), shape.head()
        )

    def restore(self, views: Views, start: Tensor) -> Tensor:
        (view,) = views
        denoising = self.denoise(view)
        highlights = self.hallucinate(view, denoising)
        refinement = self.refine(torch.cat([view, denoising, highlights], 1))
        return start.add(denoising + highlights + refinement)
