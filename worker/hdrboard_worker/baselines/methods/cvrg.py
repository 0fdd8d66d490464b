"""After the entry of CVRG in the single-frame track of NTIRE 2021.

Two stages of residual dense attention blocks. The first denoises and recovers an image of limited
range, and the second extends that range.
"""

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.attention import SpatialAttention
from hdrboard_worker.baselines.blocks.dense import dense_block
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views


def _stage(shape: Shape, inputs: int) -> nn.Sequential:
    blocks = (
        dense_block(shape.width, [1] * shape.layers, SpatialAttention())
        for _ in range(shape.blocks)
    )
    return nn.Sequential(shape.stem(inputs), *blocks, shape.head())


class Cvrg(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=2, layers=3, fold=2, floats_per_pixel=120),
        full=Shape(width=64, blocks=4, layers=5, floats_per_pixel=700),
    )

    def make_layers(self, shape: Shape) -> None:
        self.recover, self.extend = _stage(shape, VIEW), _stage(shape, VIEW + 3)

    def restore(self, views: Views, start: Tensor) -> Tensor:
        recovery = torch.tanh(self.recover(*views))
        return start.add(recovery + self.extend(torch.cat([*views, recovery], 1)))
