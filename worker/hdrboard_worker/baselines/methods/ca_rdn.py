"""After the entry of BOE-IOT-AIBD, which had the best PSNR in NTIRE 2021's single-frame track.

Three residual dense networks with gated channel transformations. The first reconstructs the image,
the second adds detail, and the third scales the brightness of each pixel.
"""

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.attention import GatedChannelTransformation
from hdrboard_worker.baselines.blocks.dense import DenseTrunk, dense_block
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views


class _ChannelAdaptiveRdn(nn.Module):
    def __init__(self, shape: Shape, inputs: int, outputs: int) -> None:
        super().__init__()
        width, dilations = shape.width, [1] * shape.layers
        blocks = (
            dense_block(width, dilations, GatedChannelTransformation(width))
            for _ in range(shape.blocks)
        )
        self.stem = shape.stem(inputs)
        self.trunk = DenseTrunk(width, blocks)
        self.head = shape.head(outputs)

    def forward(self, *pictures: Tensor) -> Tensor:
        features = self.stem(torch.cat(pictures, 1))
        result: Tensor = self.head(self.trunk(features) + features)
        return result


class CaRdn(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=1, layers=4, fold=2, floats_per_pixel=150),
        full=Shape(width=64, blocks=4, layers=6, floats_per_pixel=1200),
    )

    def make_layers(self, shape: Shape) -> None:
        self.reconstruction = _ChannelAdaptiveRdn(shape, VIEW, 3)
        self.detail = _ChannelAdaptiveRdn(shape, VIEW + 3, 3)
        self.contrast = _ChannelAdaptiveRdn(shape, VIEW + 3, 1)

    def restore(self, views: Views, start: Tensor) -> Tensor:
        coarse = self.reconstruction(*views)
        refined = coarse + self.detail(*views, coarse)
        # Between 0 and 2. Half precision would be too coarse near 1.
        brightness = 2 * torch.sigmoid(self.contrast(*views, refined).to(start.dtype) / 4)
        return start.add(refined) * brightness
