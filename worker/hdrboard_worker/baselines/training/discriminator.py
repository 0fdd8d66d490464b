"""HDRVideo-GAN's adversary, which tells true frames from generated ones by the frame before."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from hdrboard_worker.baselines.blocks.layers import activated, chain, conv

_SLOPE = 0.2


class Discriminator(nn.Module):
    """Five convolutions and two dense layers, all under a spectral norm."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [6, width, width, 2 * width, 2 * width, 4 * width]
        convs = (conv(inputs, outputs, stride=2) for inputs, outputs in pairwise(widths))
        dense = nn.Linear(widths[-1], width), nn.Linear(width, 1)
        self.features = activated(*map(spectral_norm, convs), slope=_SLOPE)
        self.verdict = chain(*map(spectral_norm, dense), slope=_SLOPE)

    def forward(self, frames: Tensor, before: Tensor) -> Tensor:
        """The log odds that each tone-mapped frame is true. The mean suits any size of patch."""
        odds: Tensor = self.verdict(self.features(torch.cat([frames, before], 1)).mean((2, 3)))
        return odds

    def own_loss(self, results: Tensor, truths: Tensor, before: Tensor) -> Tensor:
        fake, real = self(torch.cat([results, truths]), before.repeat(2, 1, 1, 1)).chunk(2)
        return (functional.softplus(fake) + functional.softplus(-real)).mean()

    def generator_loss(self, results: Tensor, before: Tensor) -> Tensor:
        """The form that keeps its gradient while the discriminator is winning."""
        return functional.softplus(-self(results, before)).mean()
