"""From light to the response of the photoreceptors, through the optics of the eye."""

import math
from functools import cache, lru_cache
from threading import Lock

import numpy as np

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.fourier import RadialFilter
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Doubles, Plane, Shape, blank, strips
from hdrboard_scoring.perceptual.hdr_vdp2.tables import DARKEST, log_luminance_grid, look_up

_BRIGHTEST_ON_RETINA = 1e10

# The modulation transfer function of the eye is the sum of a·exp(-b·frequency) over these (a, b).
_SCATTER_TERMS = (
    (0.42483859630129, 0.028),
    (0.57243510393648, 0.37),
    (0.00016757623916494, 37),
    (0.0025587235230643, 360),
)

# By the number of channels: what each adds to the L cones, the M cones and the rods.
_RECEPTOR_WEIGHTS = {
    1: np.array([[0.601847152245, 0.316708295579, 0.9046706546]]),
    3: np.array(
        [
            [0.198996120338, 0.0410058604076, 0.0143773686211],
            [0.404762607038, 0.254923306441, 0.480920841084],
            [0.0543906192553, 0.0500122489593, 0.454275895669],
        ]
    ),
}

_building_optics = Lock()  # or the first calls would all build the same large filter at once


def respond(light: Doubles, pixels_per_degree: float) -> tuple[Doubles, Plane]:
    """The achromatic response, less its mean, and the adapting luminance. Overwrites `light`."""
    shape = light.shape[1:]
    with _building_optics:
        optics = _optics(shape, pixels_per_degree)
    optics.apply(light, surround=DARKEST)
    cone, rod = _response_tables()
    response, adaptation = blank(shape, np.float64), blank(shape, np.float32)
    for rows in strips(shape):
        signals = _receptor_signals(light, rows.start, rows.stop, _RECEPTOR_WEIGHTS[len(light)])
        adaptation[rows] = signals[0] + signals[1]
        long, medium, rods = np.log10(signals, out=signals)
        response[rows] = look_up(cone, long) + look_up(cone, medium) + look_up(rod, rods)
    response -= response.mean()
    return response, adaptation


@lru_cache(maxsize=2)  # 33 MB each at 1920×1080
def _optics(shape: Shape, pixels_per_degree: float) -> RadialFilter:
    def transfer(frequency: Doubles) -> Doubles:
        gain = np.zeros_like(frequency)
        for share, decay in _SCATTER_TERMS:
            gain += share * np.exp(-decay * frequency)
        return gain

    return RadialFilter(transfer, shape, pixels_per_degree)


@cache
def _response_tables() -> tuple[Doubles, Doubles]:
    """The responses of a cone and of a rod, as integrals of their sensitivity to contrast."""
    grid = log_luminance_grid(2048)
    luminance = 10**grid
    overall = 30.162 * (1 + (4.0627 / luminance) ** 1.6596) ** -0.2712
    from_peak = grid - math.log10(1.1732)
    distance = np.abs(from_peak)
    falloff = np.where(from_peak > 0, distance**2.9899 / 0.5547, distance**1.2167 / 1.1478)
    rod = 10**1.1414 * np.exp(-falloff)
    cone = np.interp(2 * luminance, luminance, np.maximum(overall - rod, 0.001)) / 2

    def integrate(sensitivity: Doubles) -> Doubles:
        trapezoids = (sensitivity[:-1] + sensitivity[1:]) / 2 * np.diff(np.log(luminance))
        return np.cumsum(np.append(0, 0.006894596 * 10**2.4 * trapezoids))

    return integrate(cone), integrate(rod)


@compiled
def _receptor_signals(light: Doubles, top: int, bottom: int, weights: Doubles) -> Doubles:
    channels, _, width = light.shape
    signals = np.zeros((3, bottom - top, width))
    for y in range(bottom - top):
        for receptor in range(3):
            for channel in range(channels):
                weight, row = weights[channel, receptor], light[channel, top + y]
                for x in range(width):
                    clipped = min(max(row[x], DARKEST), _BRIGHTEST_ON_RETINA)
                    signals[receptor, y, x] += weight * clipped
    return signals
