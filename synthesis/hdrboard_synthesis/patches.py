"""Endless training pairs from a little footage: cut, moved, relit, exposed and captured anew."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.catalog import NTIRE
from hdrboard_synthesis import response, sequences
from hdrboard_synthesis.building.options import Options
from hdrboard_synthesis.motion import animate
from hdrboard_synthesis.relighting import log_uniform, relight
from hdrboard_synthesis.sensor import NTIRE_SENSOR, Radiance


class Patch(NamedTuple):
    """A `Bracket`'s frames and gains, with what a loss needs."""

    frames: NDArray[np.uint8]
    gains: NDArray[np.float32]
    truth: NDArray[np.float32]
    """Encoded as the frames are. For video, that of every frame."""
    knee: float = 1.0
    """The percentile by which PSNR-µ normalizes the image that the patch is from."""


def synthesize_patch(
    random: np.random.Generator, shot: Sequence[Radiance], times: Sequence[int], size: int
) -> Patch:
    """A square patch of a still, or of a frame of video for each of `times`."""
    exposed = _stage(random, shot, times, size) * log_uniform(random, 0.005, 2)
    gains = np.exp2(np.array(times) * random.choice([2, 2, 3]), dtype=np.float32)
    frames = NTIRE_SENSOR.capture(random, exposed * gains[:, None, None, None])
    truth = response.encode(exposed[times.index(0)])
    # The rest of an image usually holds something brighter than a patch of it.
    knee = np.percentile(truth[::4, ::4], NTIRE.percentile) ** NTIRE.gamma
    return Patch(frames, gains, truth, max(float(knee) * 16 ** (random.random() ** 2), 0.03))


def synthesize_video_patch(
    random: np.random.Generator, shot: Sequence[Radiance], times: Sequence[int], size: int
) -> Patch:
    """The same with alternating exposures, as `sequences` has them, and the default noise."""
    linear = (_stage(random, shot, times, size) * log_uniform(random, 0.002, 0.5)).clip(max=1)
    gains = np.exp2(np.resize(random.permutation(sequences.STOPS), len(times)), dtype=np.float32)
    frames = [
        sequences.capture(random, frame, gain, Options.noise)
        for frame, gain in zip(linear, gains, strict=True)
    ]
    return Patch(np.stack(frames), gains, linear ** np.float32(1 / sequences.GAMMA))


def _stage(
    random: np.random.Generator, shot: Sequence[Radiance], times: Sequence[int], size: int
) -> Radiance:
    """The light at each of `times`, with a mean near 1."""
    clip = _cut(random, shot, size)
    if len(clip) < len(times):
        speeds = log_uniform(random, 0.05, 3), log_uniform(random, 0.1, 16)
        clip = animate(random, clip[0], times, *speeds)
    return relight(random, np.stack(clip), times)


def _cut(random: np.random.Generator, shot: Sequence[Radiance], size: int) -> list[Radiance]:
    """The same window of each frame, often enlarged: video is softer than small photographs."""
    height, width = shot[0].shape[:2]
    side = min(max(round(size / log_uniform(random, 0.5, 3.5)), 1), height, width)

    def contrast(corner: NDArray[np.int64]) -> float:
        window = shot[0][corner[0] :, corner[1] :][:side:4, :side:4, 1]
        return float(np.sqrt(window / (window.mean() + 1e-30)).std())

    # The busier of two windows, since bare sky and floor teach little.
    top, left = max(random.integers(0, [height - side + 1, width - side + 1], (2, 2)), key=contrast)

    def resized(window: Radiance) -> Radiance:
        if side >= size:
            return np.asarray(cv2.resize(window, (size, size), interpolation=cv2.INTER_AREA))
        logarithm = np.log(window + (1e-3 * float(window.mean()) + 1e-30))
        return np.asarray(
            np.exp(cv2.resize(logarithm, (size, size), interpolation=cv2.INTER_CUBIC))
        )

    return [resized(frame[top : top + side, left : left + side]) for frame in shot]
