"""Which metrics exist, what they are called and what tunes them."""

from dataclasses import dataclass

from hdrboard_scoring.problems import check_ranges

METRIC_LABELS = {"psnr_mu": "PSNR-µ", "psnr": "PSNR"}
RANKING_METRIC = "psnr_mu"
DISPLAYED_DECIMALS = 3

_RANGES = {"mu": (1e-3, 1e9), "gamma": (0.1, 10), "percentile": (1, 100)}


def format_decibels(value: float) -> str:
    return f"{value:.{DISPLAYED_DECIMALS}f}"


@dataclass(frozen=True)
class Parameters:
    """The settings of PSNR-µ. The defaults are those of the NTIRE HDR challenges."""

    mu: float = 5000.0
    gamma: float = 2.24
    percentile: float = 99.0

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)


NTIRE = Parameters()
