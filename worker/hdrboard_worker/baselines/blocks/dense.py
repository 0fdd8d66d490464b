"""Residual dense blocks (Zhang et al., 2018), dilated or not, and the trunks made of them."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.layers import activated, conv


class DenselyConnected(nn.ModuleList):
    """Each layer takes the input and all earlier outputs. So does the last, which gives the result.

    That result is added to the input.
    """

    def forward(self, features: Tensor) -> Tensor:
        *layers, last = self
        seen = features
        for layer in layers:
            seen = torch.cat([seen, layer(seen)], 1)
        result: Tensor = last(seen) + features
        return result


def dense_block(width: int, dilations: Sequence[int], *gates: nn.Module) -> DenselyConnected:
    """A convolution for each dilation adds half of `width`. `gates` weigh the block's residual."""
    growth = width // 2
    layers = [
        activated(conv(width + index * growth, growth, dilation=dilation))
        for index, dilation in enumerate(dilations)
    ]
    fuse = conv(width + len(layers) * growth, width, 1)
    return DenselyConnected([*layers, nn.Sequential(fuse, *gates)])


def dilated_dense_blocks(width: int, count: int, layers: int) -> list[DenselyConnected]:
    """Those of AHDRNet (Yan et al., 2019), in which every dilation is 2."""
    return [dense_block(width, [2] * layers) for _ in range(count)]


class DenseTrunk(nn.Module):
    """Runs blocks in a row, and fuses the outputs of them all."""

    def __init__(self, width: int, blocks: Iterable[nn.Module]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(blocks)
        self.fuse = nn.Sequential(conv(len(self.blocks) * width, width, 1), conv(width, width))

    def forward(self, features: Tensor) -> Tensor:
        outputs = [features := block(features) for block in self.blocks]
        fused: Tensor = self.fuse(torch.cat(outputs, 1))
        return fused


class DenseFusion(nn.Module):
    """AHDRNet's merging network: from the features of all frames, it improves the reference's."""

    def __init__(self, inputs: int, width: int, blocks: int, layers: int) -> None:
        super().__init__()
        self.merge = conv(inputs, width)
        self.trunk = DenseTrunk(width, dilated_dense_blocks(width, blocks, layers))
        self.finish = activated(conv(width, width))

    def forward(self, features: Tensor, reference: Tensor) -> Tensor:
        fused: Tensor = self.finish(self.trunk(self.merge(features)) + reference)
        return fused
