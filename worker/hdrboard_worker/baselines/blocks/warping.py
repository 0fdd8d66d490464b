"""Sampling a picture at displaced positions."""

import torch
from torch import Tensor
from torch.nn import functional


def warp(images: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the value that lies `flow` (x, y) pixels away."""
    height, width = images.shape[-2:]
    flow = flow.to(torch.promote_types(flow.dtype, torch.float32))  # halves cannot count pixels
    x = flow[:, 0] + torch.arange(width, device=flow.device)
    y = flow[:, 1] + torch.arange(height, device=flow.device)[:, None]
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    return functional.grid_sample(images, grid, mode, "border", align_corners=False)


def bounded(displacements: Tensor, limit: int) -> Tensor:
    """Small ones stay as they are, and none passes `limit`, so that a tile holds all it needs."""
    return limit * (displacements / limit).tanh()
