"""Cuts an image into tiles whose results join into exactly the whole image's result."""

import math
from itertools import product
from typing import NamedTuple

_SMALLEST_CORE = 64


class Span(NamedTuple):
    """A tile along one axis."""

    seen: slice
    """Of the image: the core, and as much around it as the method can see."""
    core: slice
    """Of the image."""
    kept: slice
    """The core, within what is seen."""


def plan_tiles(
    height: int, width: int, max_pixels: int, *, reach: int, stride: int
) -> list[tuple[Span, Span]]:
    """The sides and `reach` are multiples of `stride`, so tiles keep to the method's own grid."""
    if height * width <= max_pixels:
        longest = max(height, width)
    else:
        side = max(math.isqrt(max_pixels), max_pixels // min(height, width))  # strips, if they fit
        longest = max(side - 2 * reach, _SMALLEST_CORE) // stride * stride
    return list(
        product(_spans(height, longest, reach, stride), _spans(width, longest, reach, stride))
    )


def _spans(length: int, longest: int, reach: int, stride: int) -> list[Span]:
    count = 1 if length <= longest + 2 * reach else math.ceil(length / longest)
    step = math.ceil(length / count / stride) * stride
    spans = []
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(start - reach, 0)
        seen = slice(first, min(stop + reach, length))
        spans.append(Span(seen, slice(start, stop), slice(start - first, stop - first)))
    return spans
