"""The camera's response, sRGB (IEC 61966-2-1), continued past 1 so that highlights survive.

The metric undoes it with a plain power of 2.24, which is close except in deep shadow. The real
frames and ground truth follow sRGB, so whatever models or undoes the camera must too.
"""

from typing import Any, TypeVar

Values = TypeVar("Values", bound=Any)
"""A NumPy array or a torch tensor."""

_TOE_SLOPE = 12.92
_TOE_END = 0.0031308
_SCALE, _EXPONENT = 1.055, 2.4
_CURVE_AT_TOE = _TOE_END ** (1 / _EXPONENT)


def encode(linear: Values) -> Values:
    curve = linear.clip(min=_TOE_END) ** (1 / _EXPONENT) - _CURVE_AT_TOE
    encoded: Values = _TOE_SLOPE * linear.clip(max=_TOE_END) + _SCALE * curve
    return encoded


def decode(encoded: Values) -> Values:
    toe = encoded.clip(max=_TOE_SLOPE * _TOE_END)
    curve = ((encoded - toe) / _SCALE + _CURVE_AT_TOE) ** _EXPONENT - _TOE_END
    linear: Values = toe / _TOE_SLOPE + curve
    return linear
