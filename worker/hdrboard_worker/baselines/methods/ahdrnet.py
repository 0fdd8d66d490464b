"""After AHDRNet (Yan et al., CVPR 2019), on which most multi-frame entries of NTIRE 2021 built.

Attention damps what in the short and long frames would leave ghosts. Dilated residual dense
blocks merge the rest.
"""

from torch import Tensor

from hdrboard_worker.baselines.blocks.attention import ReferenceAttention
from hdrboard_worker.baselines.blocks.dense import DenseFusion
from hdrboard_worker.baselines.network import VIEW, Network, Shape, Shapes, Views


class AhdrNet(Network):
    shapes = Shapes(
        small=Shape(width=32, blocks=3, layers=3, fold=2, floats_per_pixel=240),
        full=Shape(width=64, blocks=3, layers=6, floats_per_pixel=1450),
    )

    def make_layers(self, shape: Shape) -> None:
        self.stem = shape.stem(VIEW)
        self.attention = ReferenceAttention(shape.width)
        self.fusion = DenseFusion(3 * shape.width, shape.width, shape.blocks, shape.layers)
        self.head = shape.head()

    def restore(self, views: Views, start: Tensor) -> Tensor:
        features = [self.stem(view) for view in views]
        return start.add(self.head(self.fusion(self.attention(features), features[1])))
