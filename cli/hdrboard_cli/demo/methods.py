"""The simple filters that play the teams."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.dataset import Bracket
from hdrboard_synthesis import response

Image = NDArray[np.float32]
Method = Callable[[Bracket], Image]

_NEARLY_CLIPPED = 235


def median(bracket: Bracket) -> Image:
    """The median of each 3×3 window."""
    return _scaled(cv2.medianBlur(bracket.frames[1], 3))


def bilateral(bracket: Bracket) -> Image:
    """The mean of the similar pixels nearby."""
    return _scaled(cv2.bilateralFilter(bracket.frames[1], 5, 25, 1.5))


def short_frame(bracket: Bracket) -> Image:
    """The short frame, brightened."""
    return response.encode(response.decode(_scaled(bracket.frames[0])) / float(bracket.gains[0]))


def patched(bracket: Bracket) -> Image:
    """The filtered medium frame, with highlights from the short one."""
    smooth, short = bilateral(bracket), short_frame(bracket)
    return np.where(bracket.frames[1] > _NEARLY_CLIPPED, np.maximum(short, smooth), smooth)


def _scaled(codes: cv2.typing.MatLike) -> Image:
    return np.asarray(codes / 255, np.float32)
