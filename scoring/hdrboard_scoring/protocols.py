"""A protocol names a file format, how images are prepared, and the metrics that suit them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from hdrboard_scoring.baselines import ONE_FRAME, THREE_FRAMES, VIDEO_FRAMES
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE_HDR, Metric, find_metric
from hdrboard_scoring.problems import InvalidInput, printable

DEFAULT_PEAK_LUMINANCE = 1000.0


@dataclass(frozen=True)
class Protocol:
    name: str
    core: tuple[str, ...]
    """The metrics that every track has. The first ranks it, by default."""
    extras: tuple[str, ...]
    """Those that it has too, unless it lists its own."""
    crop: int
    inputs: tuple[str, ...]
    """What teams may be given."""
    default_inputs: tuple[str, ...]
    scene_word: str


PROTOCOLS = {
    NTIRE_HDR: Protocol(NTIRE_HDR, ("psnr_mu", "psnr"), (), 0, THREE_FRAMES, ONE_FRAME, "scene"),
    HDR_VIDEO: Protocol(
        HDR_VIDEO,
        ("psnr_t",),
        ("ssim", "hdr_vdp2", "temporal", "pu_psnr", "pu_ssim"),
        10,
        VIDEO_FRAMES,
        VIDEO_FRAMES,
        "sequence",
    ),
}


def find_protocol(name: str) -> Protocol:
    if protocol := PROTOCOLS.get(name.lower().replace("_", "-")):
        return protocol
    raise InvalidInput(
        f"There is no protocol “{printable(name)}”. Choose from {', '.join(PROTOCOLS)}."
    )


@dataclass(frozen=True)
class Scoring:
    """All that decides a score, apart from the two pictures. Make one with `of`."""

    protocol: str
    metrics: tuple[str, ...]
    crop: int
    peak_luminance: float
    """The cd/m² that a linear value of 1 stands for."""

    @classmethod
    def of(
        cls,
        protocol: str = NTIRE_HDR,
        metrics: Iterable[str] | None = None,
        crop: int | None = None,
        peak_luminance: float | None = None,
    ) -> Self:
        """What is None takes the protocol's default."""
        chosen = find_protocol(protocol)
        if metrics is None:
            swaps = {"hdr_vdp2": "hdr_vdp2_abs"} if peak_luminance else {}
            metrics = (swaps.get(name, name) for name in (*chosen.core, *chosen.extras))
        found = list(dict.fromkeys(map(find_metric, metrics)))
        for metric in found:
            if chosen.name not in metric.protocols:
                raise InvalidInput(
                    f"The metric {metric.name} needs the protocol {' or '.join(metric.protocols)}."
                )
        if crop and not (chosen.crop and crop > 0):
            raise InvalidInput(f"The protocol {chosen.name} cannot crop {crop} pixels.")
        if peak_luminance is not None and not 1 <= peak_luminance <= 10_000:
            raise InvalidInput("The peak luminance must be from 1 to 10,000 cd/m².")
        return cls(
            chosen.name,
            tuple(metric.name for metric in found),
            chosen.crop if crop is None else crop,
            peak_luminance or DEFAULT_PEAK_LUMINANCE,
        )

    @property
    def columns(self) -> list[Metric]:
        return list(map(find_metric, self.metrics))

    def only(self, metrics: Iterable[str]) -> Self:
        return replace(self, metrics=tuple(metrics))

    def cautions(self, height: int, width: int) -> list[str]:
        return [
            f"{metric.label} tells little on frames of {width}×{height}: it needs about "
            f"{metric.meaningful_side} pixels a side to tell results apart."
            for metric in self.columns
            if min(height, width) < metric.meaningful_side
        ]

    def check_size(self, height: int, width: int) -> None:
        """Refuse frames of which the crop leaves less than a metric's window."""
        for metric in self.columns:
            if min(height, width) - 2 * self.crop < metric.smallest_side:
                cropped = f" inside a cropped border of {self.crop}" * bool(self.crop)
                raise InvalidInput(
                    f"Frames of {width}×{height} are too small: {metric.name} needs "
                    f"{metric.smallest_side} pixel(s) a side{cropped}."
                )
