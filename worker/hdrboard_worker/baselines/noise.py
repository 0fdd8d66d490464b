"""What the classical methods know of the sensor, in linear light at the medium exposure."""

from torch import Tensor

from hdrboard_synthesis.sensor import LEVELS, NTIRE_SENSOR

SATURATION = NTIRE_SENSOR.saturation

_FLOOR = (NTIRE_SENSOR.dark_noise**2 + 1 / 12) / LEVELS**2  # rounding adds a twelfth of a level²
# Noise clips at black, which lifts the mean there by this much, and less as the signal rises.
_LIFT, _LIFT_SCALE = 0.21 / LEVELS, 0.5 / LEVELS


def variance(signal: Tensor, gain: Tensor | float = 1.0) -> Tensor:
    return (NTIRE_SENSOR.photon_variance * signal + _FLOOR / gain) / gain


def without_lift(denoised: Tensor) -> Tensor:
    above_black = (denoised - _LIFT).relu()
    return above_black + _LIFT * (1 - (-above_black / _LIFT_SCALE).exp())
