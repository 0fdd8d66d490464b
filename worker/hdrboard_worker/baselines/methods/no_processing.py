from torch import Tensor

from hdrboard_worker.baselines.method import Method


class NoProcessing(Method):
    """The medium frame as the answer."""

    floats_per_pixel = 8

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        return frames[:, 0]
