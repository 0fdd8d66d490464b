"""A generated harbour at dusk: clouds, a low sun, lit windows, water, a boat and a lamplit quay.

Lengths are in picture heights, from the top left. Each layer is a function of position, so the
camera can move by any fraction of a pixel, and nearer layers move further.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from hdrboard_synthesis.motion import Field
from hdrboard_synthesis.sensor import Radiance

_LAMPLIGHT = np.array([1.0, 0.62, 0.28], np.float32)
_TEXTURE_SIDE = 256


def harbour(
    random: np.random.Generator, height: int, width: int, times: Sequence[int]
) -> list[Radiance]:
    """One scene, at each of `times`, which count frames."""
    seed, texture = random.integers(2**63, size=2), _fractal_texture(random)
    # Each frame makes the same draws, and so shows the same place.
    return [_Frame(np.random.default_rng(seed), texture, height, width, t).render() for t in times]


def _fractal_texture(random: np.random.Generator) -> Field:
    """Noise that tiles, with detail at every scale."""
    frequency = np.hypot(np.fft.fftfreq(_TEXTURE_SIDE)[:, None], np.fft.rfftfreq(_TEXTURE_SIDE))
    spectrum = np.fft.rfft2(random.standard_normal((_TEXTURE_SIDE, _TEXTURE_SIDE)))
    texture = np.fft.irfft2(spectrum / (frequency + 0.02) ** 1.6)
    return np.asarray((texture - texture.mean()) / texture.std(), np.float32)


def _colour(*rgb: float) -> Radiance:
    return np.array(rgb, np.float32)


def _sample(image: cv2.typing.MatLike, x: Field, y: Field, border: int) -> Field:
    x, y = (each.astype(np.float32, order="C") for each in np.broadcast_arrays(x, y))
    return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border))


def _paint(canvas: Radiance, coverage: Field, colour: ArrayLike) -> None:
    canvas += coverage[..., None] * (np.asarray(colour, np.float32) - canvas)


class _Frame:
    def __init__(
        self, random: np.random.Generator, texture: Field, height: int, width: int, time: int
    ) -> None:
        self.random, self.texture, self.time, self.pixel = random, texture, time, 1 / height
        self.right = width / height
        self.pan = time * random.normal(0, 0.008)
        self.x = np.arange(width, dtype=np.float32)[None] / height
        self.y = np.arange(height, dtype=np.float32)[:, None] / height
        self.y += time * random.normal(0, 0.002)
        self.horizon = random.uniform(0.48, 0.6)
        self.sun_x = self.right * random.uniform(0.15, 0.85)
        self.sun_y = self.horizon - random.uniform(0.16, 0.34)
        self.sunlight = _colour(1, random.uniform(0.42, 0.75), random.uniform(0.15, 0.4))
        self.zenith = _colour(random.uniform(0.01, 0.06), random.uniform(0.04, 0.08), 0.2)

    def render(self) -> Radiance:
        canvas = self._sky()
        for nearness in (0.0, 0.5, 1.0):
            self._add_buildings(canvas, nearness)
        self._add_water(canvas)
        self._add_boat(canvas)
        self._add_quay(canvas)
        spread = 0.008 / self.pixel
        return np.asarray(0.97 * canvas + 0.03 * cv2.GaussianBlur(canvas, (0, 0), spread))

    def _noise(self, x: Field, y: Field) -> Field:
        """Repeats at each whole number."""
        return _sample(self.texture, x % 1 * _TEXTURE_SIDE, y % 1 * _TEXTURE_SIDE, cv2.BORDER_WRAP)

    def _inside(self, depth: Field) -> Field:
        """How much of each pixel a shape covers, given how far inside its edge the pixel lies."""
        return np.asarray((depth / self.pixel + 0.5).clip(0, 1), np.float32)

    def _sky(self) -> Radiance:
        x = self.x + 0.5 * self.pan - self.sun_x
        altitude = (self.horizon - self.y).clip(min=0)
        from_sun = np.hypot(x, self.y - self.sun_y)
        glow = 0.5 * np.exp(-altitude / 0.13) / (1 + 2 * x**2) + 4 / (1 + (from_sun / 0.045) ** 2)
        sky = self.zenith + (glow + 40 * self._inside(0.022 - from_sun))[..., None] * self.sunlight
        distance = 1 / (altitude + 0.22)
        clouds = self._noise(0.11 * x * distance + 0.002 * self.time, 0.36 * distance)
        thickness = (clouds - self.random.uniform(-0.5, 0.5)).clip(min=0)
        lining = (0.12 + 1.6 * glow) * np.exp(-1.8 * thickness) + 0.15 * glow
        _paint(sky, 1 - np.exp(-2 * thickness), lining[..., None] * self.sunlight + self.zenith / 3)
        return np.asarray(sky)

    def _add_buildings(self, canvas: Radiance, nearness: float) -> None:
        random, count = self.random, int(30 * (self.right + 1))
        x = self.x + (0.6 + 0.2 * nearness) * self.pan
        edges = np.cumsum(random.uniform(0.04, 0.09 + 0.07 * nearness, count)) - 0.5
        block = np.searchsorted(edges, x).clip(1, count - 1)
        heights = (0.03 + 0.3 * random.random(count) ** 2.5) * (1 - 0.45 * nearness)
        across, to_right = x - edges[block - 1], edges[block] - x
        down = self.y - self.horizon + heights[block]
        margin = np.minimum(across, to_right - 0.005)

        cell = random.uniform(0.012, 0.016) * (1 + 0.5 * nearness)
        (row, v), (column, u) = np.divmod(down, cell), np.divmod(across, cell * 0.8)
        lamps = random.lognormal(-0.7, 1.2, (32, 61)) * (random.random((32, 61)) < 0.3)
        lit = lamps[row.astype(int) % 32, (column.astype(int) + 7 * block) % 61]
        pane = self._inside(0.22 * cell - np.maximum(abs(v - cell * 0.6), abs(u - cell * 0.4)))
        pane *= self._inside(margin - 0.004)

        faces_sun = np.where(x < self.sun_x, to_right - 0.005, across) < 0.008
        light = 0.02 + 0.3 * self.zenith + 0.25 * faces_sun[..., None] * self.sunlight
        wall = random.uniform(0.15, 0.5, (count, 1))[block] * light
        weathering = np.exp(0.15 * self._noise(2 * x, self.y)) * (1 - 0.6 * pane)
        haze = (1 - nearness) ** 2 * (0.06 * self.sunlight + 0.15 * self.zenith)
        windows = (lit * pane * (0.2 + nearness))[..., None] * _LAMPLIGHT
        facade = wall * weathering[..., None] + haze + windows
        _paint(canvas, self._inside(np.minimum(margin, down)), facade)

    def _add_water(self, canvas: Radiance) -> None:
        below = (self.y - self.horizon).clip(min=0)
        distance = 1 / (below + 0.12)
        x = (self.x + self.pan - self.right / 2) * distance
        ripples = self._noise(0.3 * x, 1.1 * distance + 0.004 * self.time)
        sideways = self.x + 0.02 * below * np.roll(ripples, 3, axis=0)
        mirrored = self.horizon - below * (1 + 0.22 * ripples) - self.y[0]
        soft = cv2.GaussianBlur(canvas, (0, 0), 0.002 / self.pixel, sigmaY=0.008 / self.pixel)
        reflection = _sample(
            soft, sideways / self.pixel, mirrored / self.pixel, cv2.BORDER_REPLICATE
        )
        sheen = 0.5 * np.exp(0.2 * ripples - 2.5 * below)
        water = reflection * sheen[..., None] + self.zenith / 20
        _paint(canvas, self._inside(self.y - self.horizon), water)

    def _add_boat(self, canvas: Radiance) -> None:
        place = self.right * self.random.uniform(0.2, 0.8)
        x = self.x + self.pan - place - self.time * self.random.normal(0, 0.015)
        up = self.horizon + self.random.uniform(0.07, 0.15) - self.y
        shadow = np.exp(-((x / 0.09) ** 4) - ((up + 0.012) / 0.018) ** 2)
        canvas *= (1 - 0.85 * shadow)[..., None]
        sail = np.minimum(np.minimum(up - 0.03, 0.45 * (0.17 - up) - abs(x)), abs(x) - 0.002)
        cloth = (0.12 + 0.9 * up * (1 + np.sin(60 * x) / 2))[..., None] * (0.4 + self.sunlight)
        _paint(canvas, self._inside(sail), cloth)
        hull = np.minimum(0.011 - abs(up - 0.011), 0.07 + up - abs(x))
        _paint(canvas, self._inside(hull), 0.06 * self.random.random(3) ** 3)
        _paint(canvas, self._inside(0.004 - np.hypot(x, up - 0.175)), [12, 0.4, 0.2])

    def _add_quay(self, canvas: Radiance) -> None:
        random, x = self.random, self.x + 1.6 * self.pan
        edge = random.uniform(0.79, 0.85)
        distance = 1 / (self.y - self.horizon).clip(min=0.05)
        ground_x, ground_y = (x - self.right / 2) * distance, distance
        (row, v) = np.divmod(ground_y * 5, 1)
        column, u = np.divmod(ground_x * 2.5 + row / 2, 1)
        joint = np.minimum(np.minimum(u, 1 - u) * 25, np.minimum(v, 1 - v) * 9).clip(0.25, 1)
        grain = self._noise(0.37 * column, 0.41 * row) + self._noise(ground_x / 2, ground_y)
        stone = joint * np.exp(0.22 * grain)

        spacing = random.uniform(0.1, 0.16)

        def from_post(x: Field) -> Field:
            return np.asarray(abs(x % spacing - spacing / 2))

        # A shadow points away from the sun.
        towards_sun = self.sun_x + (x - self.sun_x) * distance * (edge - self.horizon)
        shade = self._inside(0.008 - from_post(towards_sun))
        light = 0.03 * (1 - shade)[..., None] * self.sunlight + 0.05 * self.zenith
        lamp_x, lamp_y = x - self.right * random.uniform(0.1, 0.9), random.uniform(0.3, 0.5)
        pool = 0.22 / (1 + (lamp_x / 0.22) ** 2 + ((self.y - 0.92) / 0.06) ** 2) ** 1.5
        paving = stone[..., None] * (light + pool[..., None] * _LAMPLIGHT)
        _paint(canvas, self._inside(self.y - edge), paving)

        posts = np.minimum(0.005 - from_post(x), 0.04 - abs(self.y - edge + 0.04))
        rails = 0.0025 - abs(abs(self.y - edge + 0.058) - 0.02)
        mast = np.minimum(0.006 - abs(lamp_x), np.minimum(self.y - lamp_y, 0.92 - self.y))
        _paint(canvas, self._inside(np.maximum(np.maximum(posts, rails), mast)), self.zenith / 60)
        from_bulb = np.hypot(lamp_x, self.y - lamp_y)
        bulb = 14 * np.exp(-((from_bulb / 0.016) ** 2)) + 1
        _paint(canvas, self._inside(0.024 - from_bulb), bulb[..., None] * _LAMPLIGHT)
