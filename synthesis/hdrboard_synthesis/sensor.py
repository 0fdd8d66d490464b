"""The image formation and noise model of the NTIRE 2021 HDR data (arXiv:2106.01439, 2.1)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.problems import check_ranges
from hdrboard_synthesis import response

Radiance = NDArray[np.float32]
"""Linear RGB, height × width × 3. Once exposed, 1 is the full scale of the sensor's converter."""

LEVELS = 255  # the converter is linear, with 8 bits

_RANGES = {"gain": (0.01, 1e4), "offset": (0, 128), "read_noise": (0, 1e4), "adc_noise": (0, 64)}


@dataclass(frozen=True)
class Sensor:
    """The defaults are fitted to real challenge frames, whose 176 codes they give exactly."""

    gain: float = 2.31
    """Electrons per level."""
    offset: float = 15.3
    """The level of black. It comes off before the response, so frames saturate at code 248."""
    # The frames show only the total of the next two, 0.385 levels.
    read_noise: float = 0.62
    """In electrons."""
    adc_noise: float = 0.275
    """In levels."""

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)

    @property
    def saturation(self) -> float:
        return 1 - self.offset / LEVELS

    @property
    def photon_variance(self) -> float:
        """Per unit of linear signal."""
        return 1 / (self.gain * LEVELS)

    @property
    def dark_noise(self) -> float:
        """The standard deviation of read and converter noise together, in levels."""
        return math.hypot(self.read_noise / self.gain, self.adc_noise)

    def capture(self, random: np.random.Generator, exposed: Radiance) -> NDArray[np.uint8]:
        """An 8-bit frame: the paper's equation 1, then the camera's response."""
        # Far past saturation the count no longer matters, and a sun would overflow it.
        electrons = random.poisson(exposed.clip(0, 100) * (self.gain * LEVELS))
        levels = random.standard_normal(exposed.shape, np.float32) * self.dark_noise + self.offset
        levels += electrons.astype(np.float32) / self.gain
        return self._codes.take(np.rint(levels).astype(np.intp), mode="clip")

    @cached_property
    def _codes(self) -> NDArray[np.uint8]:
        """By level."""
        codes = np.rint(255 * response.encode((np.arange(LEVELS + 1) - self.offset) / LEVELS))
        return np.asarray(codes.clip(min=0), np.uint8)


NTIRE_SENSOR = Sensor()
