"""What a figure shows, as plain values, so that it can be cached and drawn in another process."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple


class Point(NamedTuple):
    x: float | datetime
    y: float
    label: str = ""
    rank: int | None = None
    """Stands in for a label that a PDF's font cannot spell."""


@dataclass(frozen=True)
class Series:
    name: str
    points: tuple[Point, ...]
    style: Literal["dots", "rings", "steps"] = "dots"


@dataclass(frozen=True)
class Scatter:
    name: str
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    x_scale: Literal["linear", "log", "time"] = "linear"
    has_diagonal: bool = False


@dataclass(frozen=True)
class Bars:
    name: str
    title: str
    x_label: str
    counts: tuple[tuple[str, int], ...]


Chart = Scatter | Bars
Format = Literal["svg", "pdf"]


def draw(chart: Chart, format: Format) -> bytes:
    from hdrboard_server.report.drawing import to_file  # with matplotlib

    return to_file(chart, format)
