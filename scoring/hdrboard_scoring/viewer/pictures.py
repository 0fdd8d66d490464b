"""HDR pictures in a form that a browser decodes by itself, and can expose anew.

Linear light becomes a 12-bit logarithm, in steps of half a percent. That is stored as an 8-bit PNG
of twice the height: the high eight bits on top, and the low four below. pictures.js undoes it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import linear_codes
from hdrboard_scoring.pairs import Pixels
from hdrboard_scoring.png import encode_png

_STOPS_BELOW_WHITE, _STOPS, _TOP = 16, 28, 4095


def encode_hdr(image: HdrImage | Pixels, white: float, gamma: float, step: int = 1) -> bytes:
    """Every `step`th pixel. Averaging them would hide the noise that there is to compare."""
    if isinstance(image, HdrImage):
        gain = math.exp(min(-gamma * math.log(image.ratio) - math.log(white), 100))
        codes = _quantize(linear_codes(gamma) * gain)[image.codes[::step, ::step]]
    else:
        codes = _quantize(image[::step, ::step] / white)
    return encode_png(np.concatenate([codes >> 4, codes & 15]).astype(np.uint8))


def encode_input(frame: NDArray[np.uint8], step: int = 1) -> bytes:
    return encode_png(frame[::step, ::step])


def _quantize(linear: NDArray[np.floating[Any]]) -> NDArray[np.uint16]:
    shades = np.log1p(linear * 2**_STOPS_BELOW_WHITE) * (_TOP / math.log1p(2**_STOPS))
    return np.asarray(np.rint(shades.clip(max=_TOP)), np.uint16)
