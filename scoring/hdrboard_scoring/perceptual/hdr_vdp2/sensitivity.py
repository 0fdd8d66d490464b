"""The neural contrast sensitivity function."""

import numpy as np

from hdrboard_scoring.perceptual.hdr_vdp2.planes import Doubles, Plane, blank, strips
from hdrboard_scoring.perceptual.hdr_vdp2.tables import log_luminance_grid, look_up

# A luminance in cd/m², then the four parameters that were fitted at it.
_FITS = np.array(
    [
        [0.002, 0.991265, 3.74038, 0.50722, 4.46044],
        [0.02, 0.800889, 3.54104, 0.682505, 4.94958],
        [0.2, 0.476505, 4.37453, 0.750315, 5.28678],
        [2, 0.405782, 4.40602, 0.935314, 5.61425],
        [20, 0.334278, 3.79542, 1.07327, 6.4635],
        [150, 0.394533, 2.7755, 1.16577, 7.45665],
    ]
)


def contrast_sensitivity(frequency: Doubles | float, log_luminance: Doubles | float) -> Doubles:
    """At a frequency in cycles per degree, for an eye adapted to the luminance."""
    luminances, *parameters = _FITS.T
    cutoff, fall, rise, peak = (
        np.interp(log_luminance, np.log10(luminances), values) for values in parameters
    )
    highpass = (1 - np.exp(-((frequency / 7) ** 2))) ** rise
    return np.asarray(peak * np.sqrt(highpass / (1 + (cutoff * frequency) ** fall)))


def local_sensitivity(frequency: float, log_adaptation: Plane) -> Plane:
    """The same for each pixel, from a table as coarse as the published metric's."""
    table = contrast_sensitivity(frequency, log_luminance_grid(256))
    sensitivity = blank(log_adaptation.shape, np.float32)
    for rows in strips(sensitivity.shape):
        sensitivity[rows] = look_up(table, log_adaptation[rows].astype(np.float64))
    return sensitivity
