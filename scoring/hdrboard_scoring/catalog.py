"""Which metrics exist, what they are called and what tunes them. Nothing here loads their code."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from hdrboard_scoring.problems import InvalidInput, check_ranges, printable

if TYPE_CHECKING:
    from hdrboard_scoring.pairs import Pair

NTIRE_HDR, HDR_VIDEO = "ntire-hdr", "hdr-video"
ENTRY_POINTS = "hdrboard.metrics"

_RANGES = {"mu": (1e-3, 1e9), "gamma": (0.1, 10), "percentile": (1, 100)}


@dataclass(frozen=True)
class Parameters:
    """The settings of PSNR-µ. The defaults are those of the NTIRE HDR challenges."""

    mu: float = 5000.0
    gamma: float = 2.24
    percentile: float = 99.0

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)


NTIRE = Parameters()


@dataclass(frozen=True)
class Column:
    """A number that a board shows, and can rank by."""

    name: str
    label: str
    unit: str = ""
    decimals: int | None = 4
    """Teams never get more. None is for self-reported numbers, which are kept as they are."""
    higher_is_better: bool = True

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def sign(self) -> int:
        """Values times this rise from best to worst."""
        return -1 if self.higher_is_better else 1

    def rounded(self, value: float) -> float:
        return value if self.decimals is None else round(value, self.decimals)

    def format(self, value: float) -> str:
        if self.decimals is not None:
            return f"{value:.{self.decimals}f}"
        return f"{value:,.6f}".rstrip("0").rstrip(".")

    def with_unit(self, value: float) -> str:
        return f"{self.format(value)} {self.unit}".rstrip()


@dataclass(frozen=True, kw_only=True)
class Metric(Column):
    measure: Callable[["Pair"], float | None]
    """One image's value, or None if it has none. Several threads call it at once."""
    is_slow: bool = True
    """Then a server fills it in after the ranking score."""
    protocols: tuple[str, ...] = (NTIRE_HDR, HDR_VIDEO)
    smallest_side: int = 1
    meaningful_side: int = 1
    """On smaller frames it is defined, but hardly tells results apart."""
    too_good: float | None = None
    """A value that no reconstruction reaches without the ground truth."""

    def is_too_good(self, scores: Mapping[str, float]) -> bool:
        if self.too_good is None or self.name not in scores:
            return False
        return self.sign * (scores[self.name] - self.too_good) <= 0


def _lazily(function: str) -> Callable[["Pair"], float | None]:
    return lambda pair: pkgutil.resolve_name(f"hdrboard_scoring.{function}")(pair)


def _psnr(name: str, label: str, function: str, protocol: str) -> Metric:
    return Metric(
        name,
        label,
        "dB",
        3,
        measure=_lazily(function),
        is_slow=False,
        protocols=(protocol,),
        too_good=65,
    )


METRICS = {
    metric.name: metric
    for metric in (
        _psnr("psnr_mu", "PSNR-µ", "ntire:measure_psnr_mu", NTIRE_HDR),
        _psnr("psnr", "PSNR", "ntire:measure_psnr", NTIRE_HDR),
        _psnr("psnr_t", "PSNR-T", "measures:psnr_t", HDR_VIDEO),
        Metric("ssim", "SSIM", measure=_lazily("measures:toned_ssim"), smallest_side=11),
        Metric(
            "hdr_vdp2",
            "HDR-VDP-2",
            decimals=2,
            measure=_lazily("measures:hdr_vdp2"),
            smallest_side=17,
            meaningful_side=480,
        ),
        Metric(
            "hdr_vdp2_abs",
            "HDR-VDP-2 abs.",
            decimals=2,
            measure=_lazily("measures:hdr_vdp2_abs"),
            smallest_side=17,
            meaningful_side=480,
        ),
        Metric(
            "temporal",
            "Temporal",
            decimals=5,
            higher_is_better=False,
            measure=_lazily("measures:temporal"),
            is_slow=False,
            protocols=(HDR_VIDEO,),
        ),
        Metric("pu_psnr", "PU-PSNR", "dB", 3, measure=_lazily("measures:pu_psnr")),
        Metric("pu_ssim", "PU-SSIM", measure=_lazily("measures:pu_ssim"), smallest_side=11),
    )
}

SAME_AT_ANY_PEAK = {"psnr_mu", "psnr", "psnr_t", "ssim", "hdr_vdp2", "temporal"}
"""Every other metric is measured again when a track's peak luminance changes."""
SELF_REPORTED = {
    column.name: column
    for column in (
        Column("runtime", "Runtime", "s", None, higher_is_better=False),
        Column("gmacs", "GMACs", decimals=None, higher_is_better=False),
        Column("parameters", "Parameters", decimals=None, higher_is_better=False),
    )
}
"""The fields of a readme that a board ranks."""


def format_decibels(value: float) -> str:
    return METRICS["psnr"].format(value)


@cache
def find_metric(name: str) -> Metric:
    """One of ours, or one that another package names in an entry point."""
    if metric := METRICS.get(name.lower().replace("-", "_")):
        return metric
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    added = entry_points(group=ENTRY_POINTS)
    if name not in added.names or name in SELF_REPORTED:
        raise InvalidInput(
            f"There is no metric “{printable(name)}”. Choose from "
            f"{', '.join([*METRICS, *sorted(added.names)])}, or install the package that adds it."
        )
    loaded = added[name].load()
    if not (isinstance(loaded, Metric) and loaded.name == name):
        raise InvalidInput(f"The entry point {name} must point to a Metric with that name.")
    return loaded


def find_column(name: str) -> Column:
    return SELF_REPORTED.get(name.lower()) or find_metric(name)
