"""Training losses. Each takes a batch of results, of truths, and of the truths' percentiles."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from hdrboard_scoring.catalog import NTIRE
from hdrboard_scoring.pairs import MU
from hdrboard_synthesis.sequences import GAMMA


def l1(result: Tensor, truth: Tensor, knee: Tensor) -> Tensor:
    return (result - truth).abs().mean()


def tanh_l1(result: Tensor, truth: Tensor, knee: Tensor) -> Tensor:
    """HDRUNet's loss, which keeps highlights from outweighing the rest."""
    return l1(result.tanh(), truth.tanh(), knee)


def mu_law(result: Tensor, truth: Tensor, knee: Tensor) -> Tensor:
    """L1 after the tone curve of PSNR-µ. A result below 0, which that curve ignores, costs too."""
    return l1(tone_map(result, knee), tone_map(truth, knee), knee) + (-result).relu().mean()


def scores(result: Tensor, truth: Tensor, knee: Tensor) -> Tensor:
    """The root-mean-square errors behind PSNR-µ and, with less weight, PSNR."""
    peak = torch.maximum(truth.amax((1, 2, 3), keepdim=True), knee ** (1 / NTIRE.gamma))
    toned = root_mean_square(tone_map(result, knee) - tone_map(truth, knee))
    return toned + 0.15 * root_mean_square((result - truth) / peak)


LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "l1": l1,
    "tanh-l1": tanh_l1,
    "mu-law": mu_law,
    "scores": scores,
}


def tone_map(image: Tensor, knee: Tensor) -> Tensor:
    linear = torch.exp(NTIRE.gamma * image.clamp(min=1e-6).log())  # faster than a power
    return torch.log1p(NTIRE.mu * torch.tanh(linear / knee)) / math.log1p(NTIRE.mu)


def tone_map_video(frames: Tensor) -> Tensor:
    """The curve of PSNR-T. It is mirrored below 0, so that results there are pulled back."""
    linear = torch.exp(GAMMA * frames.abs().clamp(min=1e-6).log())
    return frames.sign() * torch.log1p(MU * linear) / math.log1p(MU)


def root_mean_square(errors: Tensor) -> Tensor:
    """Taken per image, as the scores are."""
    return (errors.square().mean((1, 2, 3)) + 1e-10).sqrt().mean()
