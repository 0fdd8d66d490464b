"""Filtering by a gain that depends on radial frequency alone."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import fft

from hdrboard_scoring.perceptual.hdr_vdp2.planes import Doubles, Shape, blank, strips


class RadialFilter:
    """The metric's filter: pad to exactly twice the size, and multiply the spectrum by `gain`.

    It works in float64, because a transform spreads the round-off of a lamp over every shadow.
    """

    def __init__(
        self, gain: Callable[[Doubles], Doubles], shape: Shape, samples_per_degree: float
    ) -> None:
        down, across = (np.linspace(0, samples_per_degree / 2, side + 1) for side in shape)
        quadrant = gain(np.hypot(across[:, None], down))
        self._constant_gain = float(quadrant[0, 0])
        # Twice the size may have large prime factors. More padding changes nothing if the kernel
        # in space stays the same, and for an even function the transform is a DCT of type 1.
        height, width = (fft.next_fast_len(side, real=True) for side in shape)
        kernel = fft.idctn(quadrant, type=1, overwrite_x=True)
        quadrant = fft.dctn(kernel, type=1, s=(width + 1, height + 1), overwrite_x=True)
        self._column_gains = np.pad(quadrant, ((0, 0), (0, height - 1)), "reflect")
        self._shape, self._padded_width = shape, 2 * width

    def apply(self, planes: Iterable[Doubles], surround: float) -> None:
        """Filter in place, padding with `surround`. Rows of mere padding are never transformed."""
        height, width = self._shape
        spectrum = blank((height, len(self._column_gains)), np.complex128)
        for plane in planes:
            for rows in strips(self._shape):
                spectrum[rows] = fft.rfft(plane[rows] - surround, self._padded_width)
            for columns in strips(self._column_gains.shape):
                gains = self._column_gains[columns]
                strip = fft.fft(spectrum.T[columns], gains.shape[1])
                strip *= gains
                spectrum.T[columns] = fft.ifft(strip, overwrite_x=True)[:, :height]
            for rows in strips(self._shape):
                padded = fft.irfft(spectrum[rows])
                np.add(padded[:, :width], surround * self._constant_gain, out=plane[rows])
