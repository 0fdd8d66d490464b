"""After ADNet (Liu et al., 2021), with which MegHDR won the multi-frame track of NTIRE 2021.

The frames as captured show noise and clipping, and go through attention. At one exposure they show
motion, and go through deformable alignment. Dilated residual dense blocks merge both branches.
"""

import torch
from torch import Tensor

from hdrboard_worker.baselines.blocks.attention import ReferenceAttention
from hdrboard_worker.baselines.blocks.deformable import DeformableAlignment
from hdrboard_worker.baselines.blocks.dense import DenseFusion
from hdrboard_worker.baselines.blocks.multiscale import LEVELS
from hdrboard_worker.baselines.network import HDR, LDR, Network, Shape, Shapes, Views

_LONGEST_OFFSET = 8  # pixels at the finest level, and twice as many at each coarser one
_CHANNELS_PER_OFFSET = 8


class AdNet(Network):
    shapes = Shapes(
        small=Shape(width=16, blocks=2, layers=3, fold=2, floats_per_pixel=200),
        full=Shape(width=64, blocks=3, layers=6, floats_per_pixel=2100),
    )
    halvings = LEVELS - 1

    def make_layers(self, shape: Shape) -> None:
        width, groups = shape.width, shape.width // (_CHANNELS_PER_OFFSET * shape.fold)
        self.ldr_stem, self.hdr_stem = shape.stem(3), shape.stem(6)
        self.attention = ReferenceAttention(width)
        self.alignment = DeformableAlignment(width, groups, _LONGEST_OFFSET // shape.fold)
        self.fusion = DenseFusion(6 * width, width, shape.blocks, shape.layers)
        self.head = shape.head()

    def restore(self, views: Views, start: Tensor) -> Tensor:
        short, medium, long = (self.hdr_stem(view[:, HDR]) for view in views)
        aligned = self.alignment(medium, short, long)
        attended = self.attention([self.ldr_stem(view[:, LDR]) for view in views])
        features = torch.cat([attended, medium, *aligned], 1)
        return start.add(self.head(self.fusion(features, medium)))
