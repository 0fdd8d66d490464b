"""After the entry of SuperArtifacts, second in the multi-frame track of NTIRE 2021.

AHDRNet runs at full, half and quarter size, where it sees further and so copes with more motion.
Residual blocks fuse the three results.
"""

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.attention import ReferenceAttention
from hdrboard_worker.baselines.blocks.dense import DenseFusion
from hdrboard_worker.baselines.blocks.layers import Branches, conv, enlarge
from hdrboard_worker.baselines.blocks.multiscale import LEVELS, Pyramid
from hdrboard_worker.baselines.blocks.reach import reach_at_level
from hdrboard_worker.baselines.blocks.residual import ResidualBlock
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views


class _Merge(nn.Module):
    """Merges the frames at one level, and returns to the finest."""

    def __init__(self, shape: Shape, level: int) -> None:
        super().__init__()
        self.attention = ReferenceAttention(shape.width)
        self.fusion = DenseFusion(3 * shape.width, shape.width, shape.blocks, shape.layers)
        self._level, self.reach = level, reach_at_level(level, self.attention, self.fusion)

    def forward(self, frames: tuple[Tensor, ...]) -> Tensor:
        return enlarge(self.fusion(self.attention(frames), frames[1]), 2**self._level)


class SuperArtifacts(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=1, layers=3, fold=2, floats_per_pixel=220),
        full=Shape(width=64, blocks=3, layers=6, floats_per_pixel=1550),
    )
    halvings = LEVELS - 1

    def make_layers(self, shape: Shape) -> None:
        self.stem = shape.stem(VIEW)
        self.pyramid = Pyramid(shape.width)
        self.levels = Branches(_Merge(shape, level) for level in range(LEVELS))
        self.fusion = nn.Sequential(
            conv(LEVELS * shape.width, shape.width, 1),
            *(ResidualBlock(shape.width) for _ in range(shape.blocks)),
        )
        self.head = shape.head()

    def restore(self, views: Views, start: Tensor) -> Tensor:
        pyramids = [self.pyramid(self.stem(view)) for view in views]
        merged = self.levels(zip(*pyramids, strict=True))
        return start.add(self.head(self.fusion(torch.cat(merged, 1))))
