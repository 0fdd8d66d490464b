"""An encoder and a decoder around any block, with a skip connection at each level."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.layers import doubling, halving
from hdrboard_worker.baselines.blocks.reach import reach_of
from hdrboard_worker.baselines.blocks.residual import ResidualBlock


class UNet(nn.Module):
    """A level for each of `widths`, each half the size of the one before."""

    def __init__(
        self, widths: Sequence[int], block: Callable[[int], nn.Module] = ResidualBlock
    ) -> None:
        """`block` makes a layer of the width given. Each level has two, down and up."""
        super().__init__()
        width, *deeper = widths
        self.encode, self.decode = block(width), block(width)
        self.reach = reach_of(self.encode, self.decode)
        self.below = None
        if deeper:
            self.below = nn.Sequential(
                halving(width, deeper[0]), UNet(deeper, block), doubling(deeper[0], width)
            )
            self.reach += 2 * reach_of(self.below) + 1

    def forward(self, features: Tensor) -> Tensor:
        features = self.encode(features)
        if self.below is not None:
            features = self.below(features).add_(features)
        decoded: Tensor = self.decode(features)
        return decoded
