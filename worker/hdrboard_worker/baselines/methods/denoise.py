from torch import Tensor

from hdrboard_synthesis import response
from hdrboard_worker.baselines import denoising, noise
from hdrboard_worker.baselines.method import Method, linearize


class Denoise(Method):
    """Filters the medium frame as its noise model advises. Highlights stay clipped."""

    reach = denoising.REACH

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        linear = linearize(frames, gains)[:, 0]
        return response.encode(denoising.denoise(linear, noise.variance(linear)))
