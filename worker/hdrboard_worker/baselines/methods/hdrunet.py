"""HDRUNet (Chen et al., CVPR Workshops 2021), the runner-up of NTIRE 2021's single-frame track.

A U-Net whose features are scaled and shifted by conditions drawn from the input, plus the input
under a learned mask. It has the shape of its authors' published checkpoint.
"""

import re

from torch import Tensor, nn

from hdrboard_worker.baselines.blocks.layers import chain, conv
from hdrboard_worker.baselines.method import Method

_WIDTH, _CONDITIONS = 64, 32

# From the authors' names to ours, applied in order.
_RENAMINGS = {
    r"SFT_(scale|shift)_conv0": r"\1.0",
    r"SFT_(scale|shift)_conv1": r"\1.2",
    r"sft(\d)": r"transform\1",
    r"SFT_layer(\d)": r"outer_transform\1",
    r"HR_conv(\d)": r"outer_conv\1",
    r"(down|up)_conv(\d)": r"\1\2",
    r"recon_trunk(\d)": r"trunk\1",
    r"CondNet(\d)": r"conditions\1",
    "cond_first": "conditions",
    "conv_first": "first",
    "conv_last": "last",
    "mask_est": "mask",
}


class _Transform(nn.Module):
    """Spatial feature transform."""

    def __init__(self) -> None:
        super().__init__()
        self.scale, self.shift = (
            chain(conv(_CONDITIONS, _CONDITIONS, 1), conv(_CONDITIONS, _WIDTH, 1)) for _ in range(2)
        )

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        shifted: Tensor = self.shift(conditions).add_(features)
        return shifted.addcmul_(features, self.scale(conditions))


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.transform1, self.conv1 = _Transform(), conv(_WIDTH, _WIDTH)
        self.transform2, self.conv2 = _Transform(), conv(_WIDTH, _WIDTH)

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        inner = self.conv1(self.transform1(features, conditions)).relu_()
        residual: Tensor = self.conv2(self.transform2(inner, conditions))
        return residual.add_(features)


class _Trunk(nn.ModuleList):
    def __init__(self, depth: int) -> None:
        super().__init__(_Block() for _ in range(depth))

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        for block in self:
            features = block(features, conditions)
        return features


class HdrUNet(Method):
    stride = 4
    reach = 104
    floats_per_pixel = 480
    allows_half_precision = True

    def __init__(self) -> None:
        super().__init__()
        wide, narrow = _WIDTH, _CONDITIONS
        self.first = conv(3, wide)
        self.conditions = chain(conv(3, wide), conv(wide, wide, 1), conv(wide, wide, 1))
        self.conditions.append(nn.LeakyReLU(0.1, inplace=True))
        self.conditions1 = chain(conv(wide, wide, 1), conv(wide, narrow, 1))
        self.conditions2 = chain(conv(wide, wide, stride=2), conv(wide, narrow, 1))
        self.conditions3 = chain(conv(wide, wide, stride=2), conv(wide, narrow, stride=2))
        self.outer_transform1, self.outer_conv1 = _Transform(), conv(wide, wide)
        self.down1, self.down2 = conv(wide, wide, stride=2), conv(wide, wide, stride=2)
        self.trunk1, self.trunk2, self.trunk3 = _Trunk(2), _Trunk(8), _Trunk(2)
        self.up1, self.up2 = (
            nn.Sequential(conv(wide, 4 * wide), nn.PixelShuffle(2), nn.ReLU(inplace=True))
            for _ in range(2)
        )
        self.outer_transform2, self.outer_conv2 = _Transform(), conv(wide, wide)
        self.mask = chain(
            conv(3, wide), conv(wide, wide), conv(wide, wide, 1), conv(wide, 3, 1), slope=0
        )
        self.last = conv(wide, 3)

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        image = frames[:, 0]
        full, half, quarter = self._conditions_on(image)
        top = self.outer_conv1(self.outer_transform1(self.first(image).relu_(), full)).relu_()
        middle = self.trunk1(self.down1(top).relu_(), half)
        bottom = self.down2(middle).relu_()
        bottom = bottom + self.trunk2(bottom, quarter)
        middle = self.trunk3(middle + self.up1(bottom), half)
        top = top + self.up2(middle)
        top = self.outer_conv2(self.outer_transform2(top, full)).relu_()
        result: Tensor = self.last(top) + self.mask(image) * image
        return result

    def _conditions_on(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shared = self.conditions(image)
        return self.conditions1(shared), self.conditions2(shared), self.conditions3(shared)

    def own_name(self, key: str) -> str:
        for theirs, ours in _RENAMINGS.items():
            key = re.sub(theirs, ours, key)
        return key
