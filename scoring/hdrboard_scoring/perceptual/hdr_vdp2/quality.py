"""The quality score Q of HDR-VDP 2.2.1."""

import math
from threading import BoundedSemaphore

import numpy as np

from hdrboard_scoring.perceptual.hdr_vdp2.display import (
    Encoding,
    Image,
    changed_pixels,
    emitted_light,
)
from hdrboard_scoring.perceptual.hdr_vdp2.masking import visible_errors
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Plane, blank, strips
from hdrboard_scoring.perceptual.hdr_vdp2.pyramid import SMALLEST_SIDE, Scale, decompose
from hdrboard_scoring.perceptual.hdr_vdp2.resampling import resample
from hdrboard_scoring.perceptual.hdr_vdp2.retina import respond
from hdrboard_scoring.perceptual.hdr_vdp2.sensitivity import local_sensitivity
from hdrboard_scoring.perceptual.hdr_vdp2.tables import BRIGHTEST, DARKEST

__all__ = ["SMALLEST_SIDE", "Encoding", "pixels_per_degree", "quality"]

_PERFECT = 100.0
_INVISIBLE_ERROR = 1e-12
_METRES_PER_INCH = 0.0254

# What a band weighs in Q, by its frequency in cycles per degree.
_FREQUENCIES = (0.1172, 0.2344, 0.4688, 0.9375, 1.875, 3.75, 7.5, 15, 30, 60)
_WEIGHTS = (0, 0, 0.0003, 0.0003, 0.0398, 0.2690, 0.2142, 0.2832, 0.2832, 0)

_running = BoundedSemaphore(3)  # a call takes 150 MB at 1920×1080


def quality(test: Image, reference: Image, encoding: Encoding, pixels_per_degree: float) -> float:
    """Q with the default options: 100 for identical images, falling without a lower bound.

    The model is by Mantiuk, Kim, Rempel and Heidrich (ACM TOG 30(4), 2011), and the calibration
    of Q by Narwaria, Mantiuk, Perreira Da Silva and Le Callet (J. Electronic Imaging 24(1), 2015).
    Where release 2.2.1 departs from the papers, this follows the release, as published scores do.

    The images are finite, non-negative H×W×3 arrays, or H×W×1 for "luminance". "sRGB-display"
    takes values from 0 to 1, and the other encodings take cd/m². To bound the memory in use, only
    a few calls run at once, and the others wait.
    """
    shape = (*reference.shape[:2], 1 if encoding == "luminance" else 3)
    if not test.shape == reference.shape == shape or min(shape[:2]) < SMALLEST_SIDE:
        raise ValueError(
            f"HDR-VDP-2 is not defined for {encoding} of shapes {test.shape} and {reference.shape}."
        )
    if not all(0 <= image.min() <= image.max() < math.inf for image in (test, reference)):
        raise ValueError("HDR-VDP-2 is not defined for negative or non-finite values.")
    with _running:
        return _PERFECT - _distortion(test, reference, encoding, pixels_per_degree)


def pixels_per_degree(
    height: int, width: int, diagonal_inches: float = 24, distance_metres: float = 0.5
) -> float:
    """The angular resolution of an image that fills a screen of its own proportions."""
    screen_height = _METRES_PER_INCH * diagonal_inches * height / math.hypot(height, width)
    return height / math.degrees(2 * math.atan(screen_height / 2 / distance_metres))


def _distortion(
    test: Image, reference: Image, encoding: Encoding, pixels_per_degree: float
) -> float:
    # Each large array is dropped as soon as it is spent, since that decides the peak of memory.
    test_light, reference_light = emitted_light(test, encoding), emitted_light(reference, encoding)
    changed = changed_pixels(test_light, reference_light)
    if not changed.any():
        return 0
    test_response, test_adaptation = respond(test_light, pixels_per_degree)
    del test_light
    response, adaptation = respond(reference_light, pixels_per_degree)
    del reference_light
    means = float(test_adaptation.mean()), float(adaptation.mean())
    log_adaptation, baseline, difference = (blank(changed.shape, np.float32) for _ in range(3))
    for rows in strips(changed.shape):
        shared = (test_adaptation[rows] + adaptation[rows]) / 2
        log_adaptation[rows] = np.log10(np.clip(shared, DARKEST, BRIGHTEST))
        baseline[rows], difference[rows] = response[rows], test_response[rows] - response[rows]
    del test_response, test_adaptation, response, adaptation
    scales = decompose(baseline, difference, means, pixels_per_degree)
    del baseline, difference
    return _pool(scales, log_adaptation, changed)


def _pool(scales: list[Scale], log_adaptation: Plane, changed: Plane) -> float:
    *detail, base = scales
    total = 0.0
    for index, scale in enumerate(scales):
        weight = float(np.interp(scale.frequency, _FREQUENCIES, _WEIGHTS))
        if weight == 0:
            continue
        if scale is base:  # already filtered by the sensitivity
            sensitivity = np.ones(scale.shape, np.float32)
        else:
            sensitivity = local_sensitivity(scale.frequency, resample(log_adaptation, scale.shape))
        changed_here = resample(changed, scale.shape)
        finer = detail[index - 1] if index > 0 else None
        coarser = detail[index + 1] if index + 1 < len(detail) else None
        for error in visible_errors(scale, finer, coarser, sensitivity, changed_here):
            total += weight * math.log1p(error / _INVISIBLE_ERROR)
    return total
