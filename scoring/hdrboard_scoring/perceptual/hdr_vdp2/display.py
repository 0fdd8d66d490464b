"""From pixel values to the light that leaves the screen."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.perceptual.hdr_vdp2.planes import Doubles, Plane, blank, strips

Encoding = Literal["sRGB-display", "rgb-bt.709", "luminance"]
Image = NDArray[np.float32]

_SMALLEST_CHANGE = 0.001


def emitted_light(image: Image, encoding: Encoding) -> Doubles:
    """A plane per channel, in cd/m². An sRGB display spans 1 to 100, and clips nothing."""
    channels = np.moveaxis(image, -1, 0)
    light = blank(channels.shape, np.float64)
    for rows in strips(image.shape):
        light[:, rows] = channels[:, rows]
        if encoding == "sRGB-display":
            for strip in light[:, rows]:
                _display_srgb(strip)
    return light


def changed_pixels(test: Doubles, reference: Doubles) -> Plane:
    """1 where the light of some channel differs by over 0.1%. No other pixel counts towards Q."""
    changed = blank(reference.shape[1:], np.float32)
    for rows in strips(changed.shape):
        difference = np.abs(test[:, rows] - reference[:, rows])
        changed[rows] = (difference > _SMALLEST_CHANGE * reference[:, rows]).any(axis=0)
    return changed


def _display_srgb(values: Doubles) -> None:
    curve = ((values + 0.055) * (1 / 1.055)) ** 2.4
    np.divide(values, 12.92, out=curve, where=values <= 0.04045)
    np.add(1, 99 * curve, out=values)
