"""The metrics that work on any protocol's linear light."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hdrboard_scoring.metrics import decibels, squared_error
from hdrboard_scoring.pairs import Pair, Pixels
from hdrboard_scoring.perceptual import pu21
from hdrboard_scoring.perceptual.hdr_vdp2.quality import pixels_per_degree, quality
from hdrboard_scoring.perceptual.ssim import ssim

_STRIP_ROWS = 32
_LUMINANCE = np.array([[0.212656], [0.715158], [0.072186]], np.float32)


def psnr_t(pair: Pair) -> float:
    """PSNR of the tone-mapped frames, with a peak of 1 (Anand et al., 2021, equation 5)."""
    return decibels(_mean_squared_error(_in_strips(*pair.toned)))


def toned_ssim(pair: Pair) -> float:
    return ssim(*pair.toned, data_range=1)


def temporal(pair: Pair) -> float | None:
    """The root-mean-square error in the change since the frame before, tone-mapped."""
    if pair.previous is None:
        return None
    strips = _in_strips(*pair.toned, *pair.previous.toned)
    return math.sqrt(
        _mean_squared_error((a - earlier_a, b - earlier_b) for a, b, earlier_a, earlier_b in strips)
    )


def hdr_vdp2(pair: Pair) -> float:
    """As DeepHDRVideo's tables have it: linear frames taken for sRGB codes, 24 inches at 0.5 m."""
    result, truth = pair.linear
    return quality(result, truth, "sRGB-display", pixels_per_degree(*truth.shape[:2]))


def hdr_vdp2_abs(pair: Pair) -> float:
    """On the same screen, showing the frames as light at its peak luminance."""
    result, truth = (image * np.float32(pair.peak_luminance) for image in pair.linear)
    return quality(result, truth, "rgb-bt.709", pixels_per_degree(*truth.shape[:2]))


def pu_psnr(pair: Pair) -> float:
    """On each of R, G and B, as PU21's authors compute it."""
    encoded = (
        [pu21.encode(each, pair.peak_luminance) for each in strip]
        for strip in _in_strips(*pair.linear)
    )
    return decibels(_mean_squared_error(encoded) / pu21.PEAK**2)


def pu_ssim(pair: Pair) -> float:
    """On luminance, as PU21's authors compute it."""
    result, truth = (
        pu21.encode(np.einsum("hwc,cy->hwy", image, _LUMINANCE), pair.peak_luminance)
        for image in pair.linear
    )
    return ssim(result, truth, data_range=pu21.PEAK)


def _in_strips(*images: Pixels) -> Iterator[list[Pixels]]:
    """A few rows of each at a time, so that no step makes another whole frame."""
    for top in range(0, len(images[0]), _STRIP_ROWS):
        yield [image[top : top + _STRIP_ROWS] for image in images]


def _mean_squared_error(strips: Iterable[Sequence[Pixels]]) -> float:
    total, count = 0.0, 0
    for result, truth in strips:
        total += squared_error(truth.ravel(), result.ravel(), 1.0)
        count += truth.size
    return total / count
