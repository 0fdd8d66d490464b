"""Runs any method on one image of any size."""

from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hdrboard_scoring.dataset import Bracket
from hdrboard_worker.baselines import devices
from hdrboard_worker.baselines.alignment import align
from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.tiling import plan_tiles

_LEAST_MEMORY = 100_000_000
# Each is the axes to flip, and whether to transpose.
_VIEWS = list(product(((), (-1,), (-2,), (-2, -1)), (False, True)))


def as_tensors(bracket: Bracket, device: torch.device) -> tuple[Tensor, Tensor]:
    """A batch of one, as a `Method` takes it."""
    frames, gains = (torch.from_numpy(each).to(device)[None] for each in bracket)
    return frames.movedim(-1, 2).contiguous() / 255, gains


class Engine:
    def __init__(
        self,
        method: Method,
        device: torch.device,
        *,
        ensemble: bool = False,
        memory: int | None = None,
        half: bool | None = None,
    ) -> None:
        """`half` precision is by default for CUDA. Images that need over `memory` are tiled."""
        self.method = method.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.views = _VIEWS if ensemble else _VIEWS[:1]
        self._memory = memory or devices.working_memory(device)
        self._half = method.allows_half_precision and (
            device.type == "cuda" if half is None else half
        )

    @torch.inference_mode()
    def reconstruct(self, bracket: Bracket) -> NDArray[np.float32]:
        """The gamma-encoded HDR image, height × width × RGB."""
        self.method.eval()
        frames, gains = as_tensors(bracket, self.device)
        if self.method.wants_alignment:
            frames = align(frames, gains)
        height, width = frames.shape[-2:]
        padding = [0, -width % self.method.stride, 0, -height % self.method.stride]
        frames = functional.pad(frames[0], padding, mode="replicate")[None]
        total = self._run_view(frames, gains, *self.views[0])
        for view in self.views[1:]:
            total += self._run_view(frames, gains, *view)
        result = (total[0, :, :height, :width] / len(self.views)).clamp_(min=0)
        return result.movedim(0, -1).contiguous().cpu().numpy()

    def _run_view(
        self, frames: Tensor, gains: Tensor, flips: tuple[int, ...], transposed: bool
    ) -> Tensor:
        frames = frames.flip(flips) if flips else frames
        result = self._run_within_memory(frames.mT if transposed else frames, gains)
        result = result.mT if transposed else result
        return result.flip(flips) if flips else result

    def _run_within_memory(self, frames: Tensor, gains: Tensor) -> Tensor:
        while True:
            try:
                return self._run_tiles(frames, gains)
            except torch.OutOfMemoryError:  # as when another program has taken part of the GPU
                if self._memory < _LEAST_MEMORY:
                    raise
                self._memory //= 2

    def _run_tiles(self, frames: Tensor, gains: Tensor) -> Tensor:
        method, (height, width) = self.method, frames.shape[-2:]
        max_pixels = self._memory // (4 * method.floats_per_pixel)
        result = frames.new_empty(1, 3, height, width)
        for rows, columns in plan_tiles(
            height, width, max_pixels, reach=method.reach, stride=method.stride
        ):
            with torch.autocast(self.device.type, torch.float16, enabled=self._half):
                tile = method(frames[..., rows.seen, columns.seen], gains)
            result[..., rows.core, columns.core] = tile[..., rows.kept, columns.kept]
        return result
