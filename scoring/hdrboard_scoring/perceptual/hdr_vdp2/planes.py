"""Frame-sized arrays: where their memory comes from, and how to walk them within the cache."""

import math
import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Doubles = NDArray[np.float64]
Shape = tuple[int, ...]
Scalar = TypeVar("Scalar", bound=np.generic)

_STRIP_SAMPLES = 1 << 15
_HUGE_PAGE = 2 << 20


def blank(shape: Shape, dtype: type[Scalar]) -> NDArray[Scalar]:
    """Like `np.zeros`, but a large array goes back to the system as soon as it is dropped.

    glibc would keep it for the thread that freed it, and so memory would grow with the number of
    threads however few of them ran at once.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE / 2:
        return np.zeros(shape, dtype)
    memory = mmap.mmap(-1, size + -size % _HUGE_PAGE, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # far fewer page faults, on systems that offer it
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, memory)


def strips(shape: Shape) -> Iterator[slice]:
    """Runs of whole rows that cover an array."""
    height, width = shape[:2]
    rows = max(_STRIP_SAMPLES // width, 1)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))
