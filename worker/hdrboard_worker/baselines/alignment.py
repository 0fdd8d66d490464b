"""Warps the outer two frames onto the middle one, by pyramidal Lucas–Kanade flow."""

import torch
from torch import Tensor
from torch.nn import functional

from hdrboard_worker.baselines.blocks.filters import box_blur
from hdrboard_worker.baselines.blocks.warping import warp
from hdrboard_worker.baselines.method import linearize
from hdrboard_worker.baselines.noise import SATURATION

_LEVELS = 5  # from half size down, which follows about 60 pixels of motion
_SMALLEST_SIDE = 12
_STEPS = 2
_RADIUS = 3
_DAMPING = 2e-5  # a squared gradient. Where the picture is flatter, the coarser flow stands


@torch.no_grad()
def align(frames: Tensor, gains: Tensor) -> Tensor:
    """Takes and returns frames as a `Method` does."""
    if min(frames.shape[-2:]) < 2 * _SMALLEST_SIDE:
        return frames
    gains = gains / gains[:, 1:2]
    medium = linearize(frames[:, 1:2], gains[:, 1:2])[:, 0]
    aligned = frames.clone()
    for side in (0, 2):
        gain = gains[:, side, None]
        ceiling = (SATURATION / gain.clamp(min=1))[..., None, None]  # both frames see this far
        other = linearize(frames[:, side, None], gain)[:, 0]
        flow = _flow(_guide(medium, ceiling), _guide(other, ceiling))
        # By whole pixels: interpolation would blur the detail and change the noise.
        aligned[:, side] = warp(frames[:, side], _enlarged(flow, medium), mode="nearest")
    return aligned


def _guide(linear: Tensor, ceiling: Tensor) -> Tensor:
    """Grey at half size, under a square root, which makes photon noise the same everywhere."""
    grey = torch.minimum(linear, ceiling).mean(1, keepdim=True)
    return (functional.avg_pool2d(grey, 2) + 1e-3).sqrt()


def _flow(fixed: Tensor, moving: Tensor, levels: int = _LEVELS) -> Tensor:
    if levels > 1 and min(fixed.shape[-2:]) >= 2 * _SMALLEST_SIDE:
        halves = (functional.avg_pool2d(box_blur(each, 1), 2) for each in (fixed, moving))
        flow = _enlarged(_flow(next(halves), next(halves), levels - 1), fixed)
    else:
        flow = fixed.new_zeros(len(fixed), 2, *fixed.shape[-2:])

    # Without their local means, which a change of light would shift.
    fixed, moving = (each - box_blur(each, _RADIUS) for each in (fixed, moving))
    # A large moving thing drags the coarse flow of a still background with it.
    is_still = _window((moving - fixed) ** 2) < 0.7 * _window((warp(moving, flow) - fixed) ** 2)
    flow = flow * ~is_still

    dy, dx = torch.gradient(fixed, dim=(-2, -1))
    xx, xy, yy = _window(dx * dx) + _DAMPING, _window(dx * dy), _window(dy * dy) + _DAMPING
    for _ in range(_STEPS):
        error = fixed - warp(moving, flow)
        x, y = _window(dx * error), _window(dy * error)
        step = torch.cat([yy * x - xy * y, xx * y - xy * x], 1) / (xx * yy - xy**2)
        flow = box_blur(flow + step.clamp(-1, 1), 2)
    return flow


def _window(values: Tensor) -> Tensor:
    return box_blur(values, _RADIUS)


def _enlarged(flow: Tensor, like: Tensor) -> Tensor:
    return 2 * functional.interpolate(flow, like.shape[-2:], mode="bilinear")
