"""Means over a window."""

from torch import Tensor
from torch.nn import functional


def box_blur(images: Tensor, radius: int) -> Tensor:
    """The mean of the square around each pixel. Edges repeat outwards."""
    side, (height, width) = 2 * radius + 1, images.shape[-2:]
    padded = functional.pad(images.reshape(-1, height, width), [radius] * 4, mode="replicate")
    for axis, length in ((1, height), (2, width)):
        total = padded.narrow(axis, 0, length).clone()
        for start in range(1, side):  # several times as fast as avg_pool2d on a CPU
            total += padded.narrow(axis, start, length)
        padded = total
    return padded.div_(side**2).reshape(images.shape)


def row_mean(features: Tensor, radius: int) -> Tensor:
    return _mean(features, (0, radius))


def column_mean(features: Tensor, radius: int) -> Tensor:
    return _mean(features, (radius, 0))


def window_mean(features: Tensor, radius: int) -> Tensor:
    """For features in training: it keeps channels last, and its gradient is quick to find."""
    return column_mean(row_mean(features, radius), radius)


def _mean(features: Tensor, radii: tuple[int, int]) -> Tensor:
    sides = [2 * radius + 1 for radius in radii]
    return functional.avg_pool2d(features, sides, 1, radii, count_include_pad=False)
