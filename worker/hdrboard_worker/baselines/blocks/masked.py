"""Convolutions that discount clipped pixels, after Santos et al. (2020)."""

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.filters import window_mean
from hdrboard_worker.baselines.blocks.layers import activated, conv


class MaskedConvs(nn.ModuleList):
    def __init__(self, width: int, count: int) -> None:
        super().__init__(activated(conv(width, width)) for _ in range(count))

    def forward(self, features: Tensor, validity: Tensor) -> Tensor:
        """`validity` has one channel in [0, 1]. It spreads as the features do, filling holes."""
        for layer in self:
            features, validity = layer(features * validity), window_mean(validity, 1)
        return features
