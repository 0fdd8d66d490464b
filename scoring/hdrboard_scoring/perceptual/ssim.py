"""The structural similarity index (Wang, Bovik, Sheikh and Simoncelli, IEEE TIP 13(4), 2004)."""

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.compiling import compiled

SMALLEST_SIDE = 11
"""The side of the window."""

_MARGIN = SMALLEST_SIDE - 1
_SIGMA = 1.5
_BELL = np.exp(-0.5 * ((np.arange(SMALLEST_SIDE) - _MARGIN / 2) / _SIGMA) ** 2)
_WINDOW = _BELL / _BELL.sum()
_STRIP_ROWS = 96  # few enough for a strip's copy to stay in the processor's cache


def ssim(a: NDArray[np.float32], b: NDArray[np.float32], data_range: float) -> float:
    """The mean SSIM of two H×W×C images, over channels and over every window that fits in them.

    The settings are the paper's: an 11×11 Gaussian window with sigma 1.5, K1 = 0.01, K2 = 0.03 and
    no downsampling. scikit-image's `structural_similarity` gives the same number in float64 with
    `gaussian_weights=True, sigma=1.5, use_sample_covariance=False, channel_axis=-1`.
    """
    height, width, channels = a.shape
    if a.shape != b.shape or min(height, width) < SMALLEST_SIDE:  # compiled code checks no index
        raise ValueError(f"SSIM is not defined for the shapes {a.shape} and {b.shape}.")
    c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2
    total = 0.0
    for top in range(0, height - _MARGIN, _STRIP_ROWS):
        for channel in range(channels):
            strip = np.s_[top : top + _STRIP_ROWS + _MARGIN, :, channel]
            total += _summed_similarity(a[strip].copy(), b[strip].copy(), c1, c2)
    return total / a[_MARGIN:, _MARGIN:].size


@compiled
def _summed_similarity(
    a: NDArray[np.float32], b: NDArray[np.float32], c1: float, c2: float
) -> float:
    """In float64, since float32 would lose the variance of a bright, flat area."""
    height, width = a.shape
    column_a, column_b = np.empty(width), np.empty(width)
    column_squares, column_product = np.empty(width), np.empty(width)
    total = 0.0
    for y in range(height - _MARGIN):
        for x in range(width):
            mean_a = mean_b = squares = product = 0.0
            for i in range(SMALLEST_SIDE):
                weighted_a, weighted_b = _WINDOW[i] * a[y + i, x], _WINDOW[i] * b[y + i, x]
                mean_a += weighted_a
                mean_b += weighted_b
                squares += weighted_a * a[y + i, x] + weighted_b * b[y + i, x]
                product += weighted_a * b[y + i, x]
            column_a[x], column_b[x] = mean_a, mean_b
            column_squares[x], column_product[x] = squares, product
        for x in range(width - _MARGIN):
            mean_a = mean_b = squares = product = 0.0
            for i in range(SMALLEST_SIDE):
                mean_a += _WINDOW[i] * column_a[x + i]
                mean_b += _WINDOW[i] * column_b[x + i]
                squares += _WINDOW[i] * column_squares[x + i]
                product += _WINDOW[i] * column_product[x + i]
            squared_means = mean_a**2 + mean_b**2
            variances, covariance = squares - squared_means, product - mean_a * mean_b
            # Unlike `/`, np.divide has no check for zero to keep the loop from using SIMD.
            total += np.divide(
                (2 * mean_a * mean_b + c1) * (2 * covariance + c2),
                (squared_means + c1) * (variances + c2),
            )
    return total
