"""A classical denoiser: a bilateral filter, then wavelet shrinkage of the noise that is left."""

from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from hdrboard_worker.baselines import noise
from hdrboard_worker.baselines.blocks.filters import box_blur

REACH = 56

_PEDESTAL = 1e-3  # keeps the square root gentle near black
_RADIUS = 2
_TOLERANCE = 1.5  # in variances, for a neighbour that differs by more than noise explains
# The share of white noise's variance that each band of the [1, 2, 1] / 4 pyramid holds.
_NOISE_SHARES = (0.6406, 0.0726, 0.0150, 0.0036, 0.0009)
_CAUTION = 2  # a local energy is itself noisy, so some of its excess is put down to chance


def denoise(linear: Tensor, variance: Tensor) -> Tensor:
    """`variance` is that of each value's noise, which a square root makes nearly even."""
    root = (linear + _PEDESTAL).sqrt()
    variance = box_blur(variance, 1) / (4 * (box_blur(linear, 1) + _PEDESTAL))
    return noise.without_lift(filtered(root, variance) ** 2 - _PEDESTAL)


def filtered(image: Tensor, variance: Tensor) -> Tensor:
    """For an encoded image, whose noise is nearly even."""
    return _shrink(*_bilateral(image, variance))


def _bilateral(image: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    """The filtered image, and the variance that remains."""
    height, width = image.shape[-2:]
    padded, precision = functional.pad(image, [_RADIUS] * 4, mode="replicate"), 0.5 / variance
    total, weights, squares = torch.zeros_like(image), 0 * image[:, :1], 0 * image[:, :1]
    for top, left in product(range(2 * _RADIUS + 1), repeat=2):
        neighbour = padded[..., top : top + height, left : left + width]
        distance = (neighbour - image).square_().mul_(precision).mean(1, keepdim=True)
        weight = distance.sub_(1).relu_().div_(-_TOLERANCE).clamp_(min=-30).exp_()
        total.addcmul_(weight, neighbour)
        weights += weight
        squares.addcmul_(weight, weight)
    return total / weights, variance * squares / weights**2


def _shrink(image: Tensor, variance: Tensor) -> Tensor:
    """A Wiener filter on each band of an undecimated pyramid."""
    restored = 0 * image
    for level, share in enumerate(_NOISE_SHARES):
        spacing = 2**level
        smooth, variance = _smooth(image, spacing), _smooth(variance, spacing)
        band = image - smooth
        energy = _smooth(box_blur(band.square() / (share * variance), 1), spacing)
        energy = (energy + energy.mean(-3, keepdim=True)) / 2  # edges show in every channel
        restored += band * (1 - _CAUTION / energy.clamp(min=_CAUTION))
        image = smooth
    return restored + image


def _smooth(image: Tensor, spacing: int) -> Tensor:
    padded, far = functional.pad(image, [spacing] * 4, mode="replicate"), 2 * spacing
    rows = (padded[..., :-far] + padded[..., far:]).add_(padded[..., spacing:-spacing], alpha=2)
    total = (rows[..., :-far, :] + rows[..., far:, :]).add_(rows[..., spacing:-spacing, :], alpha=2)
    return total.div_(16)
