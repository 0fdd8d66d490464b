"""What the networks that come in two sizes share: their shape, their input and their output."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from hdrboard_scoring.baselines import Size
from hdrboard_worker.baselines.blocks.filters import box_blur
from hdrboard_worker.baselines.blocks.layers import activated, conv, subdued
from hdrboard_worker.baselines.blocks.reach import reach_of
from hdrboard_worker.baselines.method import Method, from_tones, to_tones

Views = tuple[Tensor, ...]
"""A view of each frame, from short to long: batch × `VIEW` × height × width."""

VIEW = 9
"""The channels of a view: the frame as captured, its tones, and their fine detail."""
LDR, TONES, HDR = slice(0, 3), slice(3, 6), slice(3, 9)

BLUR_RADIUS = 2
DETAIL_GAIN = 16  # brings noise and fine detail to about unit size
_TONE_GAIN = 8  # and this the corrections that are needed


@dataclass(frozen=True)
class Shape:
    width: int
    blocks: int
    floats_per_pixel: int
    layers: int = 0
    """In each dense block."""
    fold: int = 1
    """Squares of this side become channels, so that features have fewer pixels."""

    def stem(self, channels: int) -> nn.Sequential:
        """From pictures to features."""
        first = conv(channels * self.fold**2, self.width, 3 if self.fold == 1 else 1)
        return nn.Sequential(nn.PixelUnshuffle(self.fold), *activated(first))

    def head(self, channels: int = 3) -> nn.Sequential:
        """From features to a correction, which starts small."""
        last = subdued(conv(self.width, channels * self.fold**2))
        return nn.Sequential(last, nn.PixelShuffle(self.fold))


class Shapes(NamedTuple):
    small: Shape
    full: Shape


class SizedMethod(Method):
    """A subclass gives its `shapes`, and writes `make_layers`."""

    shapes: ClassVar[Shapes]
    halvings = 0
    """How often the features' size is halved."""
    allows_half_precision = True

    def __init__(self, size: Size = "full") -> None:
        super().__init__()
        self.size, self.shape = size, self.shapes.small if size == "small" else self.shapes.full
        self.stride = self.shape.fold << self.halvings
        self.floats_per_pixel = self.shape.floats_per_pixel
        self.make_layers(self.shape)
        reach = self.shape.fold * (reach_of(*self.children()) + 1) + BLUR_RADIUS
        self.reach = reach + -reach % self.stride

    def make_layers(self, shape: Shape) -> None:
        raise NotImplementedError


class Network(SizedMethod):
    """For stills. A subclass also writes `restore`."""

    def restore(self, views: Views, start: Tensor) -> Tensor:
        """Improves `start`, the medium frame's blurred tones, from a view of each frame."""
        raise NotImplementedError

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        tones = to_tones(frames, gains)
        blurred, detail = blur_and_detail(tones)
        views = torch.cat([2 * frames - 1, 4 * tones - 1, detail], 2).unbind(1)
        # Putting detail back is learned sooner than cancelling noise.
        start = _TONE_GAIN * blurred[:, len(views) // 2]
        return from_tones(self.restore(views, start) / _TONE_GAIN)


def blur_and_detail(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """The detail is what blurring takes away, times `DETAIL_GAIN`."""
    blurred = box_blur(pictures, BLUR_RADIUS)
    return blurred, DETAIL_GAIN * (pictures - blurred)
