"""Bicubic resampling whose kernel widens when shrinking, as in MATLAB's `imresize`."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.compiling import compiled
from hdrboard_scoring.perceptual.hdr_vdp2.planes import Plane, Shape, blank

Sources = NDArray[np.uint32]  # unsigned, so that compiled code does not look for negative indices


def resample(plane: Plane, shape: Shape) -> Plane:
    """The plane at another size, or the very same array if the size is its own."""
    if plane.shape == shape:
        return plane
    down, across = map(_taps, plane.shape, shape)
    resampled = blank(shape, np.float32)
    # Mixing columns is the slower step, so it goes where there are fewer rows.
    if shape[0] < plane.shape[0]:
        halfway = blank((shape[0], plane.shape[1]), np.float32)
        _mix_rows(plane, *down, halfway)
        _mix_columns(halfway, *across, resampled)
    else:
        halfway = blank((plane.shape[0], shape[1]), np.float32)
        _mix_columns(plane, *across, halfway)
        _mix_rows(halfway, *down, resampled)
    return resampled


@lru_cache(maxsize=128)  # a frame needs about 40, of at most 100 kB
def _taps(inputs: int, outputs: int) -> tuple[Sources, Plane]:
    """For each output, the inputs that it mixes and their weights."""
    stretch = max(inputs / outputs, 1)
    centres = (np.arange(outputs)[:, None] + 0.5) * inputs / outputs - 0.5
    positions = np.floor(centres - 2 * stretch) + 1 + np.arange(math.ceil(4 * stretch))
    distance = np.minimum(np.abs(centres - positions) / stretch, 2)
    near, far = np.polyval([1.5, -2.5, 0, 1], distance), np.polyval([-0.5, 2.5, -4, 2], distance)
    weights = np.where(distance <= 1, near, far)
    weights /= weights.sum(axis=1, keepdims=True)
    mirrored = np.minimum(positions % (2 * inputs), (-1 - positions) % (2 * inputs))
    return mirrored.astype(np.uint32), weights.astype(np.float32)


@compiled
def _mix_rows(plane: Plane, sources: Sources, weights: Plane, mixed: Plane) -> None:
    for y in range(len(sources)):
        for tap in range(sources.shape[1]):
            weight, row = weights[y, tap], plane[sources[y, tap]]
            for x in range(row.size):
                mixed[y, x] += weight * row[x]


@compiled
def _mix_columns(plane: Plane, sources: Sources, weights: Plane, mixed: Plane) -> None:
    for y in range(len(plane)):
        for x in range(len(sources)):
            total = np.float32(0)
            for tap in range(sources.shape[1]):
                total += weights[x, tap] * plane[y, sources[x, tap]]
            mixed[y, x] = total
