"""Which reference methods exist. The server and the command read this without importing torch."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from hdrboard_scoring.problems import InvalidInput, printable

ONE_FRAME = ("medium",)
THREE_FRAMES = ("short", "medium", "long")


@dataclass(frozen=True)
class Baseline:
    name: str
    inputs: tuple[str, ...]
    weights: Literal["none", "shipped", "required"]
    """Whether it has nothing to learn, comes trained, or must be given its weights."""
    summary: str

    def fits(self, allowed_frames: Collection[str]) -> bool:
        return set(self.inputs) <= set(allowed_frames)


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline("no-processing", ONE_FRAME, "none", "The medium frame as it is"),
        Baseline("denoise", ONE_FRAME, "none", "Classical: a bilateral filter and wavelets"),
        Baseline("merge", THREE_FRAMES, "none", "Classical: align, reject ghosts, merge, denoise"),
        Baseline("compact-single", ONE_FRAME, "shipped", "A small U-Net"),
        Baseline("compact-multi", THREE_FRAMES, "shipped", "A small U-Net on aligned frames"),
        Baseline("hdrunet", ONE_FRAME, "required", "HDRUNet (Chen et al., 2021)"),
    )
}


def find_baseline(name: str) -> Baseline:
    if baseline := BASELINES.get(name.lower().replace("_", "-")):
        return baseline
    raise InvalidInput(
        f"There is no baseline “{printable(name)}”. Choose from {', '.join(BASELINES)}."
    )
