"""After the entry of CET-CVLAB in the single-frame track of NTIRE 2021.

Dense blocks whose dilation rises and falls again, and which are densely connected themselves.
"""

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.dense import (
    DenselyConnected,
    dense_block,
)
from hdrboard_worker.baselines.blocks.layers import conv
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views

_DILATIONS = (1, 2, 3, 2, 1)


class CetCvlab(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=3, fold=2, floats_per_pixel=160),
        full=Shape(width=64, blocks=6, floats_per_pixel=1250),
    )

    def make_layers(self, shape: Shape) -> None:
        width = shape.width
        # A 1×1 convolution narrows what each block is given, and what comes of them all.
        *narrowings, fuse = (conv(count * width, width, 1) for count in range(1, shape.blocks + 2))
        blocks = [nn.Sequential(narrow, dense_block(width, _DILATIONS)) for narrow in narrowings]
        self.layers = nn.Sequential(
            shape.stem(VIEW), DenselyConnected([*blocks, fuse]), shape.head()
        )

    def restore(self, views: Views, start: Tensor) -> Tensor:
        return start.add(self.layers(*views))
