"""How large a network is, and how much it computes."""

from contextlib import ExitStack

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.method import Method

_HEIGHT, _WIDTH = 1060, 1900  # NTIRE 2022 counted at this size
_PROBE = 32


def count_parameters(method: Method) -> int:
    return sum(parameter.numel() for parameter in method.parameters())


@torch.no_grad()
def count_gmacs(method: Method, frames: int) -> float | None:
    """Billions of multiply-adds in a network's convolutions. Alignment is not counted."""
    if not count_parameters(method):
        return None
    # torch.utils.flop_counter gives the same, but takes longer to import than a small run does.
    counts = []

    def count(layer: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        positions = (inputs[0] if layer.transposed else output)[:, 0].numel()
        counts.append(positions * layer.weight.numel())

    device, side = next(method.parameters()).device, max(_PROBE, method.stride)
    with ExitStack() as hooks:
        for layer in method.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                hooks.enter_context(layer.register_forward_hook(count))
        method(
            torch.zeros(1, frames, 3, side, side, device=device), torch.ones(1, frames).to(device)
        )
    padded = (_HEIGHT + -_HEIGHT % method.stride) * (_WIDTH + -_WIDTH % method.stride)
    return sum(counts) * padded / side**2 / 1e9
