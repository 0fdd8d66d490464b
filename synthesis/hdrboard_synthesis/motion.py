"""Sets a still in motion: a hand-held camera, and parts of the scene that move by themselves."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrboard_synthesis.sensor import Radiance

Field = NDArray[np.floating]


def smooth_noise(random: np.random.Generator, height: int, width: int, cell: float) -> Field:
    """Random hills about `cell` pixels across, with a standard deviation near 1."""
    knots = random.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
    return np.asarray(cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC))


def animate(
    random: np.random.Generator,
    still: Radiance,
    times: Sequence[int],
    camera_speed: float,
    object_speed: float,
    moving_share: float | None = None,
) -> list[Radiance]:
    """The scene at each of `times`, 0 being the still itself. Speeds are in pixels per frame.

    Objects cover `moving_share` of the picture, or by default anything from none of it to most.
    """
    height, width = still.shape[:2]
    reach = max(height, width) / 2
    # Positions are complex numbers, so that one product both turns and zooms.
    centre = complex(width - 1, height - 1) / 2
    y, x = np.ogrid[:height, :width]
    grid = x.astype(np.float32) + 1j * y.astype(np.float32)

    def velocity(speed: float) -> complex:
        return complex(*random.normal(0, speed / 2**0.5, 2))

    pan, twist = velocity(camera_speed), velocity(camera_speed / 2) / reach
    drift = velocity(object_speed)
    objects = smooth_noise(random, height, width, reach * random.uniform(0.3, 0.8))
    objects -= 0.9 if moving_share is None else np.quantile(objects[::4, ::4], 1 - moving_share)
    # Cubic interpolation keeps detail. In logarithms, it rings no black halo around a lamp.
    floor = 1e-4 * float(still.mean()) + 1e-30
    logarithm = np.log(still + floor)

    def at(time: int) -> Radiance:
        seen = grid + time * (pan + twist * (grid - centre)) + velocity(camera_speed / 3)
        seen += time * drift * (_sample(objects, seen + time * drift) > 0)
        return np.asarray((np.exp(_sample(logarithm, seen)) - floor).clip(min=0))

    return [at(time) if time else still for time in times]


def _sample(image: Field, positions: NDArray[np.complex64]) -> Field:
    pairs = positions.view(np.float32).reshape(*positions.shape, 2)
    return np.asarray(cv2.remap(image, pairs, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))
