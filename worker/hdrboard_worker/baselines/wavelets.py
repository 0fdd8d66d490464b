"""Denoises by Wiener shrinkage of an undecimated wavelet pyramid."""

from torch import Tensor
from torch.nn import functional

from hdrboard_worker.baselines.blocks import box_blur

REACH = 48

# The share of white noise's variance that each band of the [1, 2, 1] / 4 pyramid holds.
_NOISE_SHARES = (0.6406, 0.0726, 0.0150, 0.0036, 0.0009)
_CAUTION = 1.5  # a local energy is itself noisy, so some of its excess is put down to chance


def shrink(image: Tensor, variance: Tensor) -> Tensor:
    """`variance` is that of each value's noise."""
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
