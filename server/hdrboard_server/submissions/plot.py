"""Lays out a team's scores over its submissions, for a template to draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hdrboard_scoring.catalog import Metric
from hdrboard_server.submissions.views import SubmissionView

_MARGIN = 4  # percent of the width


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    value: float
    submission_id: int


@dataclass(frozen=True)
class Plot:
    """Positions are percentages, from the top left."""

    points: list[Point]
    gridlines: dict[str, float]


def history_plot(newest_first: Sequence[SubmissionView], metric: Metric) -> Plot | None:
    values = {
        view.id: view.scores[metric.name]
        for view in newest_first[::-1]
        if view.scores and metric.name in view.scores
    }
    if len(values) < 2:
        return None
    step = _round_step(
        max(max(values.values()) - min(values.values()), 10 ** (1 - (metric.decimals or 0))) / 4
    )
    low = math.floor(min(values.values()) / step)
    high = max(math.ceil(max(values.values()) / step), low + 1)

    def y_of(value: float) -> float:
        return round(100 * (high - value / step) / (high - low), 2)

    spacing = (100 - 2 * _MARGIN) / (len(values) - 1)
    return Plot(
        [
            Point(round(_MARGIN + index * spacing, 2), y_of(value), value, id)
            for index, (id, value) in enumerate(values.items())
        ],
        {f"{tick * step:g}": y_of(tick * step) for tick in range(low, high + 1)},
    )


def _round_step(at_least: float) -> float:
    magnitude = 10.0 ** math.floor(math.log10(at_least))
    return next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= at_least)
