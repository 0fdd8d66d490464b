"""PU21 (Mantiuk and Azimi, Picture Coding Symposium 2021), with its banding-and-glare fit."""

import numpy as np
from numpy.typing import NDArray

PEAK = 256
"""The value of 100 cd/m², which stands for white."""

_DARKEST, _BRIGHTEST = 0.005, 10_000
_P1, _P2, _P3, _P4 = 0.353487901, 0.3734658629, 8.277049286e-05, 0.9062562627
_P5, _P6, _P7 = 0.09150303166, 0.9099517204, 596.3148142


def encode(linear: NDArray[np.float32], peak_luminance: float) -> NDArray[np.float32]:
    """Values whose equal steps are about equally visible. A linear 1 is `peak_luminance` cd/m²."""
    power = np.clip(linear * np.float32(peak_luminance), _DARKEST, _BRIGHTEST) ** _P4
    return np.asarray(_P7 * (((_P1 + _P2 * power) / (1 + _P3 * power)) ** _P5 - _P6))
