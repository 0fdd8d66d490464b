"""PSNR and PSNR-µ, as the NTIRE 2021 HDR challenge computed them (arXiv:2106.01439, 2.3).

Images are 16-bit codes, so a tone curve is a table with one entry per code, and a percentile
comes exactly from a histogram. All arithmetic is float64.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.catalog import Parameters
from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.image import MAX_CODE, HdrImage
from hdrboard_scoring.problems import BadFile

MAX_DECIBELS = 120.0  # a perfect image would score infinity, which JSON cannot hold
_FEW_SAMPLES = 500_000  # below this, finding the codes in use costs less than mapping them all

Codes = NDArray[np.uint16]
Table = NDArray[np.float64]


@dataclass(frozen=True)
class Truth:
    """A ground-truth image with the statistics that normalize errors against it."""

    image: HdrImage
    parameters: Parameters
    peak: int
    """The highest code."""
    knee: float
    """The chosen percentile of code ** gamma, interpolated linearly as NumPy does."""

    @property
    def white(self) -> float:
        """The p of PSNR-µ: that percentile of value ** gamma."""
        return float(self.knee / self.image.ratio**self.parameters.gamma)

    @classmethod
    def measure(cls, image: HdrImage, parameters: Parameters) -> Self:
        at_or_below = np.cumsum(_histogram(image.codes.ravel()))
        last = image.codes.size - 1
        position = last * parameters.percentile / 100
        ranks = [math.floor(position), math.ceil(position), last]
        below, above, peak = np.searchsorted(at_or_below, ranks, side="right")
        linear = linear_codes(parameters.gamma)
        knee = linear[below] + (linear[above] - linear[below]) * (position % 1)
        if knee == 0:
            raise BadFile(
                f"is black up to percentile {parameters.percentile:g}, so no score is defined "
                "against it. Replace it or leave it out."
            )
        return cls(image, parameters, int(peak), float(knee))


def psnr(result: HdrImage, truth: Truth) -> float:
    """PSNR of the gamma-encoded values, unclipped, with the ground truth's maximum as the peak."""
    scale = truth.image.ratio / result.ratio
    error = squared_error(truth.image.codes.ravel(), result.codes.ravel(), scale)
    return decibels(error / result.codes.size / truth.peak**2)


def psnr_mu(result: HdrImage, truth: Truth) -> float:
    """PSNR after ln(1 + µ·tanh(x ** gamma / p)) / ln(1 + µ), p being the truth's percentile.

    The paper leaves out the gamma step; the challenge's scoring program has it.
    """
    error = _squared_table_error(*_tone_map(truth.image, truth), *_tone_map(result, truth))
    return decibels(error / result.codes.size / math.log1p(truth.parameters.mu) ** 2)


def decibels(mean_squared_error: float) -> float:
    if mean_squared_error == 0:
        return MAX_DECIBELS
    return min(-10 * math.log10(mean_squared_error), MAX_DECIBELS)


def compress(image: HdrImage, truth: Truth, codes: NDArray[Any] | slice) -> Table:
    """tanh(x ** gamma / p), for some of the image's possible codes."""
    gamma = truth.parameters.gamma
    # In logarithms, since an absurd ratio would overflow. Far below the cap, tanh is already 1.
    log_gain = gamma * math.log(truth.image.ratio / image.ratio) - math.log(truth.knee)
    return np.tanh(linear_codes(gamma)[codes] * math.exp(min(log_gain, 100)))


def _tone_map(image: HdrImage, truth: Truth) -> tuple[Table, Codes]:
    """The tone of each code that the image uses, and its codes, a row per pixel."""
    codes = image.codes.ravel()
    used = _distinct(codes) if codes.size < _FEW_SAMPLES else slice(None)
    tones = np.empty(MAX_CODE + 1)
    tones[used] = np.log1p(truth.parameters.mu * compress(image, truth, used))
    return tones, codes.reshape(-1, 3)


@lru_cache(maxsize=4)
def linear_codes(gamma: float) -> Table:
    return np.arange(MAX_CODE + 1, dtype=np.float64) ** gamma


@compiled
def _histogram(codes: Codes) -> NDArray[np.int64]:
    counts = np.zeros(MAX_CODE + 1, np.int64)
    for code in codes:
        counts[code] += 1
    return counts


@compiled
def _distinct(codes: Codes) -> NDArray[np.intp]:
    seen = np.zeros(MAX_CODE + 1, np.bool_)
    for code in codes:
        seen[code] = True
    return np.nonzero(seen)[0]


@compiled
def squared_error(truth: NDArray[Any], result: NDArray[Any], scale: float) -> float:
    total = 0.0
    for i in range(truth.size):
        total += (truth[i] - result[i] * scale) ** 2
    return total


@compiled
def _squared_table_error(table_a: Table, a: Codes, table_b: Table, b: Codes) -> float:
    # A sum per channel, so that no addition waits for the one before it.
    red = green = blue = 0.0
    for i in range(a.shape[0]):
        red += (table_a[a[i, 0]] - table_b[b[i, 0]]) ** 2
        green += (table_a[a[i, 1]] - table_b[b[i, 1]]) ** 2
        blue += (table_a[a[i, 2]] - table_b[b[i, 2]]) ** 2
    return red + green + blue
