"""How sure a board's scores and ranks are. For organizers only: see `leaderboards.ties`."""

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from hdrboard_scoring.catalog import Metric
from hdrboard_server.analysis.scores import MOST_ENTRIES, with_images
from hdrboard_server.challenges.service import Board
from hdrboard_server.errors import NotFound
from hdrboard_server.leaderboards.entries import Leaderboard


class Estimate(BaseModel):
    team: str
    submission: int | None
    reference: bool
    mean: float
    interval: tuple[float, float] = Field(description="95%.")
    rank: int | None = Field(description="In this metric. Without one, the next two are null too.")
    rank_range: tuple[int, int] | None = Field(None, description="In 95% of the resamples.")
    chance_first: float | None = None
    p_above: float | None = Field(None, description="Against the ranked entry above, as in `p`.")


class Uncertainty(BaseModel):
    metric: str
    method: str
    is_weak: bool = Field(False, description="True with too few scenes to conclude much.")
    entries: list[Estimate] = Field([], description="Best first.")
    p: list[list[float]] = Field(
        [], description="Of paired tests between the ranked entries, with Holm's correction."
    )


def metric_of(board: Board, name: str | None) -> Metric:
    metrics = {metric.name: metric for metric in board.rules.metrics}
    if name and name not in metrics:
        raise NotFound(f"This track has no such metric. It has {', '.join(metrics)}.")
    return metrics[name] if name else board.rules.main_metric


def estimate(db: Session, board: Board, leaderboard: Leaderboard, metric: Metric) -> Uncertainty:
    from hdrboard_scoring import statistics  # with SciPy

    measured = [entry for entry in leaderboard.entries if metric.name in entry.scores]
    found = with_images(db, board, measured[:MOST_ENTRIES])
    found.sort(key=lambda each: metric.sign * each[0].scores[metric.name])
    table = statistics.tabulate([images for _, images in found], metric.name, board.split.scenes)
    if table is None:
        method = "This needs an entry that was scored here, on at least two images."
        return Uncertainty(metric=metric.name, method=method)
    scores, units = table
    entries = [
        Estimate(
            **entry.model_dump(include={"team", "submission", "reference"}),
            mean=mean,
            interval=(mean - margin, mean + margin),
            rank=entry.ranks.get(metric.name),
        )
        for (entry, _), mean, margin in zip(
            found, scores.mean(axis=1), statistics.margins(scores, units), strict=True
        )
    ]
    p = []
    if ranked := [row for row, entry in enumerate(entries) if entry.rank]:
        p = statistics.holm(statistics.differences(scores[ranked], units).p).tolist()
        best, worst, first = statistics.rank_stability(-metric.sign * scores[ranked], units)
        for place, entry in enumerate(entries[row] for row in ranked):
            entry.rank_range = int(best[place]), int(worst[place])
            entry.chance_first = float(first[place])
            entry.p_above = p[place][place - 1] if place else None
    return Uncertainty(
        metric=metric.name,
        method=units.describe(board.rules.scene_word),
        is_weak=units.are_few,
        entries=entries,
        p=p,
    )
