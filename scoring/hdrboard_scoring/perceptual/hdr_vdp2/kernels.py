"""Correlation with the kernels of the steerable pyramid."""

import tomllib
from functools import cache
from importlib.resources import files

import numpy as np

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Plane, blank

_RUN = 9  # taps taken at once: with a constant count they unroll, and the pixels use SIMD


def correlate(plane: Plane, name: str, step: int) -> Plane:
    """Every `step`-th row and column of the result, the plane being mirrored about its edges."""
    filtered = blank(plane[::step, ::step].shape, np.float32)
    _correlate(plane, _kernels()[name], step, filtered)
    return filtered


@cache
def _kernels() -> dict[str, Plane]:
    """Each has columns of zeros added, up to a whole number of runs."""
    tables = tomllib.loads((files(__package__) / "sp3_kernels.toml").read_text("utf-8"))
    return {
        name: np.pad(np.array(rows, np.float32), ((0, 0), (0, -len(rows) % _RUN)))
        for name, rows in tables.items()
    }


@compiled
def _correlate(plane: Plane, kernel: Plane, step: int, filtered: Plane) -> None:
    height, width = plane.shape
    side, radius = len(kernel), len(kernel) // 2
    latest = np.zeros((side, width + kernel.shape[1]), np.float32)  # padded rows, in a ring
    for newest in range(height + 2 * radius):
        mirrored = height - 1 - abs(height - 1 - abs(newest - radius))
        _pad(plane[mirrored], radius, latest[newest % side])
        y = newest - 2 * radius
        if y < 0 or y % step:
            continue
        sums = np.zeros(width, np.float32)
        for i in range(side):
            for first in range(0, kernel.shape[1], _RUN):
                _add_run(latest[(y + i) % side, first:], kernel[i, first:], sums)
        kept, row = sums[::step], filtered[y // step]
        for x in range(row.size):
            row[x] = kept[x]


@compiled
def _pad(row: Plane, radius: int, padded: Plane) -> None:
    inside, last = padded[radius:], row.size - 1
    for x in range(row.size):
        inside[x] = row[x]
    for x in range(1, radius + 1):
        padded[radius - x], inside[last + x] = row[x], row[last - x]


@compiled
def _add_run(row: Plane, taps: Plane, sums: Plane) -> None:
    for x in range(sums.size):
        total = sums[x]
        for tap in range(_RUN):
            total += taps[tap] * row[x + tap]
        sums[x] = total
