"""What a metric is given: one result and its ground truth."""

import math
import threading
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.png import Size

MU = 5000.0

Pixels = NDArray[np.float32]


class Images(NamedTuple):
    """Each is height × width × RGB. Metrics share them, so none may change them."""

    result: Pixels
    truth: Pixels


class Pair(ABC):
    mu = MU

    def __init__(self, size: Size, peak_luminance: float) -> None:
        self.size = size
        """Before cropping."""
        self.peak_luminance = peak_luminance
        """The cd/m² that a linear value of 1 stands for."""
        self.previous: Pair | None = None
        """The frame before this one in its sequence."""
        # Not cached_property, which in Python 3.11 lets one thread in at a time.
        self._linear: Images | None = None
        self._toned: Images | None = None
        self._toning = threading.Lock()

    @property
    def linear(self) -> Images:
        """Linear light, cropped. The truth lies in [0, 1], and the result is not negative."""
        self._linear = self._linear or self._linearize()
        return self._linear

    @property
    def toned(self) -> Images:
        """After ln(1 + µx) / ln(1 + µ)."""
        with self._toning:  # the next frame's thread asks too
            self._toned = self._toned or Images(*map(self._tone_map, self.linear))
        return self._toned

    def sample_errors(self, random: np.random.Generator, count: int) -> Pixels:
        """The tone-mapped result minus the truth, at a few places that `random` picks."""
        result, truth = map(self._tone_map, self._sample(random, count))
        return result - truth

    @abstractmethod
    def _linearize(self) -> Images: ...

    def _sample(self, random: np.random.Generator, count: int) -> Images:
        places = random.integers(self.linear.truth.size, size=count)
        return Images(*(image.flat[places] for image in self.linear))

    def _tone_map(self, linear: Pixels) -> Pixels:
        toned = linear * np.float32(self.mu)
        np.log1p(toned, out=toned)
        toned /= math.log1p(self.mu)
        return toned
