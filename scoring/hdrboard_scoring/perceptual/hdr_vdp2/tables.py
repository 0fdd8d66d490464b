"""Functions of luminance, tabulated at even steps of its logarithm."""

import math

import numpy as np

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Doubles

DARKEST, BRIGHTEST = 1e-5, 1e5  # cd/m²

_FIRST, _LAST = math.log10(DARKEST), math.log10(BRIGHTEST)


def log_luminance_grid(points: int) -> Doubles:
    return np.linspace(_FIRST, _LAST, points)


@compiled
def look_up(table: Doubles, log_luminance: Doubles) -> Doubles:
    """Like `np.interp` over the grid, without its search."""
    steps, rises = table.size - 1, table[1:] - table[:-1]
    height, width = log_luminance.shape
    values = np.empty((height, width))
    for y in range(height):
        for x in range(width):
            position = (log_luminance[y, x] - _FIRST) * (steps / (_LAST - _FIRST))
            position = min(max(position, 0.0), steps)
            below = min(np.uint32(position), np.uint32(steps - 1))  # unsigned, to index faster
            values[y, x] = table[below] + (position - below) * rises[below]
    return values
