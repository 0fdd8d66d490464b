"""Batches that depend on nothing but the seed and the step, so a resumed run sees the same."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from hdrboard_synthesis.patches import Patch
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.sources import Source


class Batches(Dataset[list[Tensor]]):
    def __init__(self, source: Source, recipe: Recipe) -> None:
        self._source, self._recipe = source, recipe

    def __getitem__(self, step: int) -> list[Tensor]:
        """Frames, gains, truths and knees, shaped for a `Method` and a loss."""
        random = np.random.default_rng([self._recipe.seed, step])
        patches = [
            _turned(random, self._source.patch(random, self._recipe.patch))
            for _ in range(self._recipe.batch)
        ]
        frames, gains, truths, knees = (
            torch.from_numpy(np.stack(column)) for column in zip(*patches, strict=True)
        )
        frames, truths = frames.movedim(-1, -3).contiguous(), truths.movedim(-1, -3).contiguous()
        return [frames / 255, gains, truths, knees.float().view(-1, 1, 1, 1)]


def _turned(random: np.random.Generator, patch: Patch) -> Patch:
    """One of the eight flips and transposes."""
    flips = tuple(axis for axis in (-3, -2) if random.random() < 0.5)
    frames, truth = np.flip(patch.frames, flips), np.flip(patch.truth, flips)
    if random.random() < 0.5:
        frames, truth = frames.swapaxes(-3, -2), truth.swapaxes(-3, -2)
    return patch._replace(frames=frames, truth=truth)
