"""Which reference methods exist. The server and the command read this without importing torch."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from hdrboard_scoring.problems import InvalidInput, printable

ONE_FRAME = ("medium",)
THREE_FRAMES = ("short", "medium", "long")
VIDEO_FRAMES = ("frames",)

Size = Literal["small", "full"]


@dataclass(frozen=True)
class Baseline:
    name: str
    inputs: tuple[str, ...]
    weights: Literal["none", "shipped", "required"]
    """Whether it has nothing to learn, comes trained, or must be given its weights."""
    summary: str
    sizes: tuple[Size, ...] = ("full",)
    takes_authors_checkpoint: bool = False

    @property
    def is_video(self) -> bool:
        return self.inputs == VIDEO_FRAMES

    @property
    def frames(self) -> int:
        """How many it sees at once. Of video, that is a frame and its two neighbours."""
        return 3 if self.is_video else len(self.inputs)

    def fits(self, allowed_frames: Collection[str]) -> bool:
        return set(self.inputs) <= set(allowed_frames)


def _after(name: str, inputs: tuple[str, ...], source: str) -> Baseline:
    """A network of ours that follows the description in `source`."""
    return Baseline(name, inputs, "required", f"After {source}", sizes=("small", "full"))


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline("no-processing", ONE_FRAME, "none", "The medium frame as it is"),
        Baseline("denoise", ONE_FRAME, "none", "Classical: a bilateral filter and wavelets"),
        Baseline("merge", THREE_FRAMES, "none", "Classical: align, reject ghosts, merge, denoise"),
        Baseline("compact-single", ONE_FRAME, "shipped", "A small U-Net"),
        Baseline("compact-multi", THREE_FRAMES, "shipped", "Alignment, then a small U-Net"),
        Baseline(
            "hdrunet",
            ONE_FRAME,
            "required",
            "HDRUNet (Chen et al., 2021)",
            takes_authors_checkpoint=True,
        ),
        _after("noahtcv-single", ONE_FRAME, "NOAHTCV: three stages"),
        _after("ca-rdn", ONE_FRAME, "BOE-IOT-AIBD: three RDNs"),
        _after("cet-cvlab", ONE_FRAME, "CET-CVLAB: dilations"),
        _after("cvrg", ONE_FRAME, "CVRG: two dense stages"),
        _after("ahdrnet", THREE_FRAMES, "AHDRNet: attention"),
        _after("adnet", THREE_FRAMES, "MegHDR: deformable conv"),
        _after("superartifacts", THREE_FRAMES, "SuperArtifacts: 3 scales"),
        _after("noahtcv-multi", THREE_FRAMES, "NOAHTCV: optical flow"),
        _after("zju231", THREE_FRAMES, "ZJU231: ghost reduction"),
        _after("samsung", THREE_FRAMES, "Samsung: three encoders"),
        Baseline("video-rescale", VIDEO_FRAMES, "none", "Each frame over its exposure"),
        Baseline("video-merge", VIDEO_FRAMES, "none", "Classical: flow, merge, denoise"),
        _after("hdrvideo-gan", VIDEO_FRAMES, "HDRVideo-GAN"),
        _after("hdrvideo-gan-no-denoiser", VIDEO_FRAMES, "HDRVideo-GAN's ablation"),
    )
}


def find_baseline(name: str) -> Baseline:
    if baseline := BASELINES.get(name.lower().replace("_", "-")):
        return baseline
    raise InvalidInput(
        f"There is no baseline “{printable(name)}”. Choose from {', '.join(BASELINES)}."
    )
