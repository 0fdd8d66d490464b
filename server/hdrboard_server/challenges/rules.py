"""How a track scores and ranks, with the defaults of its protocol filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from hdrboard_scoring.catalog import Column, Metric, find_column, find_metric
from hdrboard_scoring.protocols import PROTOCOLS, Scoring
from hdrboard_server.models import Track

if TYPE_CHECKING:
    from hdrboard_server.challenges.definition import TrackDefinition


@dataclass(frozen=True)
class Limit:
    """A bound that an entry must keep to be ranked. It is held against the displayed value."""

    column: Column
    bound: float
    is_floor: bool

    def admits(self, value: Any) -> Any:
        """For a number or an SQL expression."""
        decimals = self.column.decimals
        rounding = 0 if decimals is None else 0.5 * 10**-decimals
        return value >= self.bound - rounding if self.is_floor else value <= self.bound + rounding

    def __str__(self) -> str:
        side = "at least" if self.is_floor else "at most"
        return f"{self.column.label} {side} {self.bound:,.10g} {self.column.unit}".rstrip()


@dataclass(frozen=True)
class Rules:
    scoring: Scoring
    ranking: Column
    limits: tuple[Limit, ...]

    @classmethod
    def of(cls, track: "Track | TrackDefinition") -> Self:
        """Raises `InvalidInput` if they do not fit together."""
        core = PROTOCOLS[track.protocol].core
        ranking = find_column(track.rank_by or core[0])
        limits = tuple(
            Limit(find_column(name), bound, side == "at_least")
            for name, bounds in track.limits.items()
            for side, bound in dict(bounds).items()
            if bound is not None
        )

        def scoring(metrics: list[str] | None) -> Scoring:
            return Scoring.of(track.protocol, metrics, track.crop, track.peak_luminance)

        listed = scoring(None).metrics if track.metrics is None else track.metrics
        deciding = [ranking, *(limit.column for limit in limits)]
        first = [column.name for column in deciding[:1] if isinstance(column, Metric)]
        last = [column.name for column in deciding if isinstance(column, Metric)]
        return cls(scoring([*first, *core, *listed, *last]), ranking, limits)

    @property
    def metrics(self) -> list[Metric]:
        """The board's columns of scores."""
        return self.scoring.columns

    @property
    def main_metric(self) -> Metric:
        """The ranking metric, or the protocol's own if the ranking is self-reported."""
        return find_metric(self.scoring.metrics[0])

    @property
    def prompt_scoring(self) -> Scoring:
        """What a submission needs before it can stand on the board, and what is quick anyway."""
        return self.scoring.only(
            metric.name for metric in self.metrics if not metric.is_slow or metric in self.deciding
        )

    @property
    def deciding(self) -> list[Column]:
        """What ranks or limits the track."""
        return list(dict.fromkeys([self.ranking, *(limit.column for limit in self.limits)]))

    def objection(self, figures: Mapping[str, float], *, with_scores: bool = True) -> str | None:
        """Why an entry with these scores and self-reported figures takes no rank."""
        judged = [each for each in self.deciding if with_scores or not isinstance(each, Metric)]
        for column in judged:
            if column.name not in figures:
                return f"It gives no {column.label} figure."
        broken = [
            limit
            for limit in self.limits
            if limit.column in judged and not limit.admits(figures[limit.column.name])
        ]
        return f"The track requires {' and '.join(map(str, broken))}." if broken else None

    @property
    def scene_word(self) -> str:
        return PROTOCOLS[self.scoring.protocol].scene_word
