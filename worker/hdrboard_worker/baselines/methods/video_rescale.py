from torch import Tensor

from hdrboard_synthesis.sequences import GAMMA
from hdrboard_worker.baselines.method import Method


def encoded_gains(gains: Tensor) -> Tensor:
    """What each frame's exposure multiplies its encoded values by, shaped to divide the frames."""
    return gains[..., None, None, None] ** (1 / GAMMA)


class VideoRescale(Method):
    """The frame divided by its exposure. Its noise and clipping stay, and alternate."""

    floats_per_pixel = 24

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        return frames[:, 1] / encoded_gains(gains)[:, 1]
