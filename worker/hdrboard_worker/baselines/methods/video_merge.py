"""Averages a frame with its aligned neighbours, by the inverse of their noise, and denoises it."""

import torch
from torch import Tensor

from hdrboard_synthesis.building.options import Options
from hdrboard_worker.baselines import denoising
from hdrboard_worker.baselines.ghosts import agreement
from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.methods.video_rescale import encoded_gains


class VideoMerge(Method):
    reach = denoising.REACH + 16
    floats_per_pixel = 100
    wants_alignment = True

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        # Encoded values, since the noise was added to those.
        scales = encoded_gains(gains)
        before, frame, after = (frames / scales).unbind(1)
        variances = ((Options.noise / scales) ** 2).expand_as(frames).unbind(1)
        sound = (1 - _clipped(frames)).unbind(1)

        weights = (sound[1] + 1e-4) / variances[1]
        total = weights * frame
        for side, neighbour in ((0, before), (2, after)):
            # Where the frame clips, only a neighbour knows more, ghost or not.
            trust = agreement(sound[1] * (neighbour - frame), variances[side] + variances[1])
            weight = trust * sound[side] / variances[side]
            total, weights = total + weight * neighbour, weights + weight
        merged = torch.lerp(torch.maximum(total / weights, frame), total / weights, sound[1])
        variance = (1 / weights).clamp(max=Options.noise**2)
        return denoising.filtered(merged, variance)


def _clipped(frames: Tensor) -> Tensor:
    """Rises from 0 to 1 over the last few noise levels below white."""
    return ((frames - 1) / Options.noise + 5).div(3).clamp(0, 1)
