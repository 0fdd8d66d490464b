"""After the entry of NOAHTCV in the multi-frame track of NTIRE 2021.

Optical flow adds warped copies of the short and long frames. All five pictures are weighed, first
against occlusion and then by channel, and are merged as in AHDRNet.
"""

from torch import Tensor
from torch.nn import functional

from hdrboard_worker.baselines.blocks.attention import ChannelAttention, ReferenceAttention
from hdrboard_worker.baselines.blocks.dense import DenseFusion
from hdrboard_worker.baselines.blocks.flow import PyramidFlow
from hdrboard_worker.baselines.blocks.layers import enlarge
from hdrboard_worker.baselines.blocks.warping import warp
from hdrboard_worker.baselines.network import TONES, VIEW, Network, Shape, Shapes, Views

_PICTURES = 5
_FLOW_LEVELS = 3
_SEARCH_RADIUS = 4


class NoahTcvMulti(Network):
    shapes = Shapes(
        small=Shape(width=24, blocks=2, layers=3, fold=2, floats_per_pixel=260),
        full=Shape(width=64, blocks=3, layers=6, floats_per_pixel=1800),
    )
    halvings = _FLOW_LEVELS

    def make_layers(self, shape: Shape) -> None:
        width = shape.width
        self.stem = shape.stem(VIEW)
        self.flow = PyramidFlow(3, [width] * _FLOW_LEVELS, _SEARCH_RADIUS // shape.fold**2)
        self.occlusion = ReferenceAttention(width, _PICTURES)
        self.channels = ChannelAttention(_PICTURES * width)
        self.fusion = DenseFusion(_PICTURES * width, width, shape.blocks, shape.layers)
        self.head = shape.head()

    def restore(self, views: Views, start: Tensor) -> Tensor:
        short, medium, long = views
        pictures = short, self._warped(short, medium), medium, self._warped(long, medium), long
        features = [self.stem(picture) for picture in pictures]
        weighed = self.channels(self.occlusion(features))
        return start.add(self.head(self.fusion(weighed, features[2])))

    def _warped(self, view: Tensor, medium: Tensor) -> Tensor:
        fold = self.shape.fold
        flow = self.flow(*(functional.avg_pool2d(each[:, TONES], fold) for each in (medium, view)))
        return warp(view, fold * enlarge(flow, fold))
