"""Averages aligned frames by the inverse of their noise, where they agree with the medium one."""

import torch
from torch import Tensor

from hdrboard_synthesis import response
from hdrboard_worker.baselines import denoising, noise
from hdrboard_worker.baselines.blocks.filters import box_blur
from hdrboard_worker.baselines.ghosts import agreement
from hdrboard_worker.baselines.method import Method, linearize


class Merge(Method):
    reach = denoising.REACH + 16
    floats_per_pixel = 100
    wants_alignment = True

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        short, medium, long = linearize(frames, gains).unbind(1)
        short_gain, _, long_gain = gains[..., None, None, None].unbind(1)
        # Weights follow a blurred frame. Following each pixel's own noise would darken the mean.
        signal = box_blur(medium, 1)
        medium_variance = noise.variance(signal)

        total, weights = medium / medium_variance, 1 / medium_variance
        for frame, gain in ((short, short_gain), (long, long_gain)):
            variance = noise.variance(signal, gain)
            trust = agreement(frame - medium, variance + medium_variance)
            weight = trust * (1 - _clipped(signal * gain)) / variance
            total, weights = total + weight * frame, weights + weight

        # Where the medium frame clips, only the short one knows more, ghost or not.
        lost = _clipped(medium)
        merged = torch.lerp(total / weights, short, lost)
        merged = torch.where(lost == 1, torch.maximum(merged, medium), merged)
        variance = torch.lerp(1 / weights, noise.variance(merged, short_gain), lost)
        return response.encode(denoising.denoise(merged, variance))


def _clipped(exposed: Tensor) -> Tensor:
    """Rises from 0 to 1 just below saturation."""
    return ((exposed / noise.SATURATION - 0.88) / 0.1).clamp(0, 1)
