"""Convolutions, and plain ways to combine them."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.reach import reach_of

SLOPE = 0.1
"""Of every activation below zero. Plain ReLUs die under Muon."""


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, dilation * ((size - 1) // 2), dilation)


def leaky(slope: float = SLOPE) -> nn.LeakyReLU:
    return nn.LeakyReLU(slope, inplace=True)


def activated(*layers: nn.Module, slope: float = SLOPE) -> nn.Sequential:
    """A leaky ReLU follows each layer."""
    return nn.Sequential(*(each for layer in layers for each in (layer, leaky(slope))))


def chain(*layers: nn.Module, slope: float = SLOPE) -> nn.Sequential:
    """A leaky ReLU stands between each two layers."""
    return activated(*layers[:-1], slope=slope).append(layers[-1])


def subdued(layer: nn.Conv2d) -> nn.Conv2d:
    """Starts with little output, but not with none, which would keep gradients from its input."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(0.1)
    return layer


def halving(inputs: int, outputs: int) -> nn.Conv2d:
    return conv(inputs, outputs, size=2, stride=2)


def doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 2, stride=2)


def enlarge(features: Tensor, factor: int = 2) -> Tensor:
    if factor == 1:
        return features
    return functional.interpolate(features, scale_factor=factor, mode="bilinear")


class Branches(nn.ModuleList):
    """Layers side by side, each with an input of its own."""

    def __init__(self, branches: Iterable[nn.Module]) -> None:
        super().__init__(branches)
        self.reach = max(map(reach_of, self))

    def forward(self, inputs: Iterable[object]) -> list[Tensor]:
        return [branch(each) for branch, each in zip(self, inputs, strict=True)]
