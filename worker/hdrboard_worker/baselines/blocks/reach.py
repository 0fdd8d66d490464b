"""How far blocks see, in pixels of their own input. Tiles must overlap by that much."""

from torch import nn


def reach_of(*layers: nn.Module) -> int:
    """An upper bound for `layers` in a row.

    A block that pools, warps, branches or changes resolution states its own `reach`. The parts of
    any other are taken to run one after another.
    """
    total = 0
    for layer in layers:
        if isinstance(stated := getattr(layer, "reach", None), int):
            total += stated
        elif isinstance(layer, nn.Conv2d):
            total += layer.dilation[0] * ((layer.kernel_size[0] - 1) // 2)
        else:
            total += reach_of(*layer.children())
    return total


def reach_at_level(level: int, *layers: nn.Module) -> int:
    """For `layers` that run after `level` halvings, and whose result is interpolated back."""
    scale = 1 << level
    return scale * reach_of(*layers) + 2 * (scale - 1)
