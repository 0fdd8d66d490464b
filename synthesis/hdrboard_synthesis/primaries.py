"""Converts linear RGB to the Rec. 709 primaries that sRGB frames have."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

REC_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
"""The x and y of red, green, blue and white."""

_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def matrix_to_rec_709(chromaticities: Sequence[float]) -> NDArray[np.float64]:
    """White stays white, by Bradford's adaptation."""
    return np.asarray(np.linalg.solve(_to_cones(REC_709), _to_cones(chromaticities)))


def _to_cones(chromaticities: Sequence[float]) -> NDArray[np.float64]:
    """From RGB to cone responses, scaled so that white gives 1 in each."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = _BRADFORD @ np.stack([x, y, 1 - x - y])
    primaries = cones[:, :3] / cones[:, 3:]
    return np.asarray(primaries * np.linalg.solve(primaries, np.ones(3)))
