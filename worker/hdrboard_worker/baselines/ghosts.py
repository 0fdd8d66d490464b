"""Tells where an aligned frame shows the same thing as the reference."""

from torch import Tensor

from hdrboard_worker.baselines.blocks.filters import box_blur

_RADIUS = 2
_GHOST_SCORE = 6  # the squared z-score of a difference that halves a frame's weight


def agreement(difference: Tensor, variance: Tensor) -> Tensor:
    """Near 1 where noise explains the difference, both pixel by pixel and over a window."""
    samples = (2 * _RADIUS + 1) ** 2
    coarse = box_blur(difference, _RADIUS) ** 2 * samples / box_blur(variance, _RADIUS)
    fine = (box_blur(difference**2 / variance, _RADIUS) - 1).relu() * samples**0.5
    return 1 / (1 + (box_blur(coarse + fine, 1) / _GHOST_SCORE) ** 4)
