"""How much of a band's difference shows through the contrast around it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Plane, Shape, blank
from hdrboard_scoring.perceptual.hdr_vdp2.pyramid import Scale
from hdrboard_scoring.perceptual.hdr_vdp2.resampling import resample

_EXCITATION = 10**0.544068
_INHIBITION = 10**0.49576
_BY_SELF, _BY_ORIENTATIONS, _BY_SCALES = 10**0.189065, 10**0.449199, 10**1.52512

_SMALLEST_BASE = 1e-20
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023  # of a float64
_LOG2 = Chebyshev.interpolate(np.log2, 6, domain=(1, 2)).convert(kind=Polynomial).coef
_EXP2 = Chebyshev.interpolate(np.exp2, 4, domain=(0, 1)).convert(kind=Polynomial).coef


def visible_errors(
    scale: Scale, finer: Scale | None, coarser: Scale | None, sensitivity: Plane, changed: Plane
) -> Iterator[float]:
    """For each band, the norm of its masked difference at the changed pixels, over its area."""
    all_orientations = blank(scale.shape, np.float32)
    for band in scale.bands:
        all_orientations += band.activity
    for orientation, band in enumerate(scale.bands):
        energy = _masked_energy(
            band.difference,
            band.activity,
            all_orientations,
            _activity(finer, orientation, scale.shape),
            _activity(coarser, orientation, scale.shape),
            sensitivity,
            changed,
            scale.gain,
        )
        yield math.sqrt(energy) / band.difference.size


def _activity(scale: Scale | None, orientation: int, shape: Shape) -> Plane:
    """The one band of the high-pass scale stands for every orientation."""
    if scale is None:
        return blank(shape, np.float32)
    return resample(scale.bands[orientation % len(scale.bands)].activity, shape)


@compiled
def _masked_energy(
    difference: Plane,
    own: Plane,
    all_orientations: Plane,
    finer: Plane,
    coarser: Plane,
    sensitivity: Plane,
    changed: Plane,
    gain: int,
) -> float:
    height, width = difference.shape
    attenuation = 1 / gain
    total = 0.0
    for y in range(height):
        for x in range(width):
            local = sensitivity[y, x] * attenuation
            # The finer scale has half of this one's gain, and the coarser one twice as much.
            adjacent = 2 * max(finer[y, x], 0.0) + 0.5 * max(coarser[y, x], 0.0)
            others = all_orientations[y, x] - own[y, x]
            noise = gain * (
                _BY_SELF * _power(local * own[y, x], _INHIBITION)
                + _BY_ORIENTATIONS * _power(local * others, _INHIBITION)
                + _BY_SCALES * _power(local * adjacent, _INHIBITION)
            )
            excitation = gain * _power(abs(difference[y, x]) * attenuation, _EXCITATION)
            squared_threshold = _power(np.float64(sensitivity[y, x]), -2 * _EXCITATION)
            total += np.divide((excitation * changed[y, x]) ** 2, squared_threshold + noise**2)
    return total


@compiled
def _power(base: float, exponent: float) -> float:
    """`max(base, 1e-20) ** exponent` to four digits or more, fit for SIMD as C's `pow` is not.

    The bits of a float give the whole part of a binary logarithm, and polynomials give the rest.
    """
    bits = np.float64(max(base, _SMALLEST_BASE)).view(np.int64)
    octave = (bits >> _FRACTION_BITS) - _EXPONENT_BIAS
    m = np.int64(bits - (octave << _FRACTION_BITS)).view(np.float64)
    c = _LOG2
    log2_m = c[0] + m * (c[1] + m * (c[2] + m * (c[3] + m * (c[4] + m * (c[5] + m * c[6])))))
    # Whole numbers pass through int32, since few processors convert int64 with SIMD.
    log2_result = exponent * (np.int32(octave) + log2_m)
    whole = np.floor(log2_result)
    two_to_whole = np.int64((np.int32(whole) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
    f, c = log2_result - whole, _EXP2
    return float(two_to_whole * (c[0] + f * (c[1] + f * (c[2] + f * (c[3] + f * c[4])))))
