"""After the entry of ZJU231 in the multi-frame track of NTIRE 2021.

The medium frame guides the removal of ghosts from the other two. Five dilated residual dense
blocks and three convolutions then merge them.
"""

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.attention import ReferenceAttention
from hdrboard_worker.baselines.blocks.dense import dilated_dense_blocks
from hdrboard_worker.baselines.blocks.layers import chain, conv
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views


class Zju231(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=5, layers=2, fold=2, floats_per_pixel=190),
        full=Shape(width=64, blocks=5, layers=6, floats_per_pixel=1050),
    )

    def make_layers(self, shape: Shape) -> None:
        width = shape.width
        self.stem = shape.stem(VIEW)
        self.ghost_reduction = ReferenceAttention(width)
        self.fusion = nn.Sequential(
            conv(3 * width, width),
            *dilated_dense_blocks(width, shape.blocks, shape.layers),
            chain(conv(width, width), conv(width, width), shape.head()),
        )

    def restore(self, views: Views, start: Tensor) -> Tensor:
        return start.add(self.fusion(self.ghost_reduction([self.stem(view) for view in views])))
