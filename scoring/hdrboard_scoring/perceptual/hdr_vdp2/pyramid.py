"""Splits a pair of responses into bands, with a steerable pyramid of four orientations.

The pyramid is linear, so it takes the reference and the difference in place of the two images.
A tiny difference then keeps its digits in float32.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.fourier import RadialFilter
from hdrboard_scoring.perceptual.hdr_vdp2.kernels import correlate
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Plane, Shape
from hdrboard_scoring.perceptual.hdr_vdp2.sensitivity import contrast_sensitivity

SMALLEST_SIDE = 17
"""The side of the largest kernel. The pyramid has a level for each halving that it fits."""

_ORIENTATIONS = ("band0", "band1", "band2", "band3")


@dataclass(frozen=True)
class Band:
    difference: Plane
    activity: Plane
    """The contrast that both images have nearby, which hides a difference."""


@dataclass(frozen=True)
class Scale:
    frequency: float
    """In cycles per degree."""
    gain: int
    """How much the filters have amplified the bands."""
    bands: list[Band]

    @property
    def shape(self) -> Shape:
        return self.bands[0].difference.shape


def decompose(
    reference: Plane,
    difference: Plane,
    mean_adaptations: tuple[float, float],
    pixels_per_degree: float,
) -> list[Scale]:
    """A high-pass scale, the oriented scales from fine to coarse, and the base scale.

    `mean_adaptations` holds the mean luminance of the test image, then that of the reference.
    """
    levels = (min(reference.shape) // SMALLEST_SIDE).bit_length()
    pair = reference, difference
    bands = [[_band(*_filter(pair, "highpass0"))]]
    pair = _filter(pair, "lowpass0")
    for _ in range(levels):
        bands.append([_band(*_filter(pair, name)) for name in _ORIENTATIONS])
        pair = _filter(pair, "lowpass", step=2)
    frequencies = [pixels_per_degree / 2 ** (index + 1) for index in range(levels + 2)]
    bands.append([_base_band(*pair, mean_adaptations, frequencies[-1])])
    return [Scale(frequencies[index], 2**index, each) for index, each in enumerate(bands)]


def _base_band(
    reference: Plane, difference: Plane, mean_adaptations: tuple[float, float], frequency: float
) -> Band:
    """What is left spans many frequencies, so the sensitivity to them is applied as a filter."""
    wide_reference = reference.astype(np.float64)
    wide_test = wide_reference + difference
    surround = float(wide_reference.mean())
    for plane, luminance in zip((wide_test, wide_reference), mean_adaptations, strict=True):
        gain = partial(contrast_sensitivity, log_luminance=math.log10(luminance))
        RadialFilter(gain, plane.shape, 2 * math.sqrt(2) * frequency).apply([plane], surround)
    return _band(wide_reference.astype(np.float32), (wide_test - wide_reference).astype(np.float32))


def _band(reference: Plane, difference: Plane) -> Band:
    """Overwrites `reference`."""
    _turn_into_activity(reference, difference)
    return Band(difference, activity=reference)


def _filter(pair: tuple[Plane, Plane], name: str, step: int = 1) -> tuple[Plane, Plane]:
    return correlate(pair[0], name, step), correlate(pair[1], name, step)


@compiled
def _turn_into_activity(reference: Plane, difference: Plane) -> None:
    """Replace the reference by the 3×3 mean of the weaker of the two bands, with zeros outside."""
    height, width = reference.shape
    latest = np.zeros((3, width + 2), np.float32)  # padded rows, in a ring
    for newest in range(height + 1):
        weaker = latest[newest % 3, 1:]
        if newest < height:
            for x in range(width):
                value = reference[newest, x]
                weaker[x] = min(abs(value), abs(value + difference[newest, x]))
        else:
            weaker[:] = 0
        if newest > 0:
            row = reference[newest - 1]
            for x in range(width):
                total = np.float32(0)
                for y in range(3):
                    total += latest[y, x] + latest[y, x + 1] + latest[y, x + 2]
                row[x] = total * np.float32(1 / 9)
