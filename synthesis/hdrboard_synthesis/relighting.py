"""Random lighting, so that a few photographs can train for the scenes that challenges favour.

Those have moving lights, brightness that changes over time and saturated colours
(arXiv:2106.01439, 2.1).
"""

from collections.abc import Sequence

import numpy as np

from hdrboard_synthesis.motion import smooth_noise
from hdrboard_synthesis.sensor import Radiance


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return low * float(high / low) ** random.random()  # type: ignore[no-any-return]


def relight(random: np.random.Generator, clip: Radiance, times: Sequence[int]) -> Radiance:
    """Relight frames, stacked in the order of `times`. At time 0 their mean is then near 1."""
    middle = times.index(0)

    def normalized(frames: Radiance) -> Radiance:
        return frames / (float(frames[middle].mean()) + 1e-20)

    clip = normalized(clip)
    if random.random() < 0.3:
        clip = normalized(clip ** random.uniform(0.6, 1.5))
    is_stage_lit = random.random() < 0.45
    tint = _colour(random, 1.2 if is_stage_lit else 0.25)
    if is_stage_lit:  # a narrow-band lamp leaves one or two channels nearly dark
        tint[random.permutation(3)[: random.integers(1, 3)]] *= log_uniform(random, 0.01, 0.5)
    if random.random() < 0.5:
        clip = clip[..., random.permutation(3)]
    clip = normalized(clip * tint)
    if random.random() < 0.3:
        clip = clip * _spotlights(random, clip, times)
    if random.random() < (0.7 if is_stage_lit else 0.25):
        clip = normalized(clip + _haze(random, clip, times) * (tint * _colour(random, 0.25)))
    if random.random() < 0.3:  # the grain of the camera that shot the footage
        grain = random.standard_normal(clip.shape, np.float32) * log_uniform(random, 0.003, 0.04)
        clip = clip + grain * np.sqrt(clip + 0.3)
    if random.random() < (0.8 if is_stage_lit else 0.15):  # out of gamut, a channel clips at 0
        leak = random.uniform(0, 0.12, (3, 3)) * (1 - np.eye(3))
        clip = clip @ (np.eye(3) - leak).astype(np.float32)
    return normalized(clip.clip(min=0))


def _colour(random: np.random.Generator, spread: float) -> Radiance:
    gains = np.exp2(random.standard_normal(3, np.float32) * spread)
    return np.asarray(gains / gains.max())


def _spotlights(random: np.random.Generator, clip: Radiance, times: Sequence[int]) -> Radiance:
    """Pools of coloured light, which come and go from frame to frame."""
    height, width = clip.shape[1:3]
    pools = smooth_noise(random, height, width, log_uniform(random, 15, 150))
    pools = (pools * log_uniform(random, 0.5, 8) + random.uniform(-1, 1)).clip(0, 1)
    light = pools[..., None] ** 2 * _colour(random, 2) * log_uniform(random, 0.3, 10)
    flicker = random.choice([0, 0.3, 2])
    return np.stack([1 + light * 2 ** random.normal(0, flicker) for _ in times], dtype=np.float32)


def _haze(random: np.random.Generator, clip: Radiance, times: Sequence[int]) -> Radiance:
    """A veil of lit smoke, and a beam or a glow that sweeps through it."""
    height, width = clip.shape[1:3]
    y, x = np.ogrid[:height, :width]
    grid = x.astype(np.float32) + 1j * y.astype(np.float32)
    grid -= complex(width * random.uniform(-0.5, 1.5), height * random.uniform(-0.5, 1.5))
    grid *= complex(np.exp(2j * np.pi * random.random()))
    radius, elongation = log_uniform(random, 6, 80), log_uniform(random, 1, 20)
    falloff, peak = log_uniform(random, 1, 4), log_uniform(random, 3, 1000)
    veil = log_uniform(random, 0.1, 20)
    sweep = complex(*random.normal(0, radius * log_uniform(random, 0.02, 1.5), 2))
    flicker = log_uniform(random, 0.01, 0.5)
    smoke = smooth_noise(random, height, width, log_uniform(random, 15, 100))
    smoke = np.exp(smoke * log_uniform(random, 0.01, 0.3))

    def at(time: int) -> Radiance:
        offset = (grid - time * sweep) / radius
        distance = (offset.real / elongation) ** 2 + offset.imag**2
        core = (1 + distance / falloff) ** -falloff
        glow = veil + peak * (core + 0.03 / np.sqrt(1 + distance))
        return np.asarray(glow * smoke * 2 ** random.normal(0, flicker))

    return np.stack([at(time) for time in times])[..., None]
