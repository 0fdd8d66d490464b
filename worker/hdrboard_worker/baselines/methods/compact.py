"""Our own small network, for one frame or three.

A U-Net works at half size and below. It corrects a blurred medium frame, and decides for each
pixel how much of each frame's fine detail to put back. Noise and ghosts thus go by default, and
need not be predicted to be cancelled, which is why it can be trained on a CPU.
"""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_worker.baselines.blocks.filters import box_blur
from hdrboard_worker.baselines.blocks.layers import conv
from hdrboard_worker.baselines.blocks.residual import ResidualBlock
from hdrboard_worker.baselines.blocks.unet import UNet
from hdrboard_worker.baselines.method import Method, from_tones, to_tones

_DETAIL_GAIN = 16  # brings noise and fine detail to about unit size


class Compact(Method):
    stride = 16
    reach = 128
    floats_per_pixel = 100
    allows_half_precision = True

    def __init__(self, frames: int, widths: tuple[int, ...] = (32, 48, 64, 96)) -> None:
        super().__init__()
        self.wants_alignment = frames > 1
        self.stem = conv(19 * frames + 3, widths[0], size=1)
        # Saved weights would load under any other slope, and then give nonsense.
        self.body = UNet(widths, partial(ResidualBlock, slope=0))
        self.head = conv(widths[0], 12 * (frames + 1), size=1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        middle = frames.shape[1] // 2
        tones = to_tones(frames, gains)
        blurred = box_blur(tones, 2)
        base = functional.pixel_unshuffle(blurred[:, middle], 2)
        details = functional.pixel_unshuffle(tones - blurred, 2)

        features = self.stem(_describe(frames, gains, tones, details))
        outputs = self.head(self.body(features)).float().unflatten(1, (-1, 12))
        correction, shares = outputs[:, 0], outputs[:, 1:]
        tone = base + correction / 8 + (shares * details).sum(1)
        return functional.pixel_shuffle(from_tones(tone), 2)


def _describe(frames: Tensor, gains: Tensor, tones: Tensor, details: Tensor) -> Tensor:
    """The network's input, at half size: detail, brightness, disagreement and saturation."""
    middle = frames.shape[1] // 2
    halved = torch.unflatten(functional.avg_pool2d(tones.flatten(1, 2), 2), 1, (-1, 3))
    medium = halved[:, middle]
    levels = 8 * (halved - medium[:, None])
    levels[:, middle] = 4 * medium - 1
    saturation = functional.avg_pool2d((8 * frames.flatten(1, 2) - 6.8).relu_(), 2)
    stops = gains.log2()[..., None, None].expand(-1, -1, *medium.shape[2:]) / 4
    shadows = torch.log(medium + 0.01) + 2
    parts = [_DETAIL_GAIN * details.flatten(1, 2), levels.flatten(1, 2), saturation, stops, shadows]
    return torch.cat(parts, 1).contiguous(memory_format=torch.channels_last)
