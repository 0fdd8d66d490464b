"""The metrics that work on any protocol's linear light."""

import math

import numpy as np

from hdrboard_scoring.metrics import decibels, squared_error
from hdrboard_scoring.pairs import Pair, Pixels
from hdrboard_scoring.perceptual import pu21
from hdrboard_scoring.perceptual.hdr_vdp2.quality import pixels_per_degree, quality
from hdrboard_scoring.perceptual.ssim import ssim

_LUMINANCE = np.array([[0.212656], [0.715158], [0.072186]], np.float32)


def psnr_t(pair: Pair) -> float:
    """PSNR of the tone-mapped frames, with a peak of 1 (Anand et al., 2021, equation 5)."""
    return decibels(_mean_squared_error(*pair.toned))


def toned_ssim(pair: Pair) -> float:
    return ssim(*pair.toned, data_range=1)


def temporal(pair: Pair) -> float | None:
    """The root-mean-square error in the change since the frame before, tone-mapped."""
    if pair.previous is None:
        return None
    changes = (now - before for now, before in zip(pair.toned, pair.previous.toned, strict=True))
    return math.sqrt(_mean_squared_error(*changes))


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
    encoded = (pu21.encode(image, pair.peak_luminance) for image in pair.linear)
    return decibels(_mean_squared_error(*encoded) / pu21.PEAK**2)


def pu_ssim(pair: Pair) -> float:
    """On luminance, as PU21's authors compute it."""
    result, truth = (
        pu21.encode(np.einsum("hwc,cy->hwy", image, _LUMINANCE), pair.peak_luminance)
        for image in pair.linear
    )
    return ssim(result, truth, data_range=pu21.PEAK)


def _mean_squared_error(result: Pixels, truth: Pixels) -> float:
    return squared_error(truth.ravel(), result.ravel(), 1.0) / truth.size
