"""Sampling a picture at displaced positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def warp(images: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the value that lies `flow` (x, y) pixels away."""
    height, width = images.shape[-2:]
    flow = flow.to(torch.promote_types(flow.dtype, torch.float32))  # halves cannot count pixels
    x = flow[:, 0] + torch.arange(width, device=flow.device)
    y = flow[:, 1] + torch.arange(height, device=flow.device)[:, None]
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    return functional.grid_sample(images, grid, mode, "border", align_corners=False)


class Steering(nn.Conv2d):
    """The layer that decides on displacements. Its input is normalized, and its output is scaled.

    A plain convolution outruns `bounded` within a few hundred steps, since Muon and Adam take
    full steps however small the gradient. Its displacements then stick at their limit.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(unit_length(features)) / 4


def unit_length(features: Tensor) -> Tensor:
    """Along the channels of each pixel."""
    return functional.normalize(features, eps=1e-3)


def bounded(displacements: Tensor, limit: int) -> Tensor:
    """Small ones stay as they are, and none passes `limit`, so that a tile holds all it needs."""
    return limit * (displacements / limit).tanh()
