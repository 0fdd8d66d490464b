"""What a board shows."""

from datetime import datetime

from pydantic import BaseModel, Field

from hdrboard_scoring.catalog import SELF_REPORTED, Column
from hdrboard_scoring.readme import Readme


class BoardEntry(BaseModel):
    rank: int | None = Field(None, description="Null for a baseline, or an entry left unranked.")
    reference: bool = Field(False, description="True for a baseline, whose name is in `team`.")
    reported: str | None = Field(None, description="The source of a result not scored here.")
    team: str
    user: str = ""
    scores: dict[str, float] = Field(description="Slow metrics are missing until measured.")
    ranks: dict[str, int] = Field(default_factory=dict, description="The rank in each column.")
    tied: bool | None = Field(
        None,
        description="True if it is not significantly behind the ranked entry above it. Null where "
        "that is not tested, or not yet.",
    )
    readme: Readme = Field(description="Reported by a team, but measured for a baseline.")
    gpu: str
    ensemble: str = ""
    note: str | None = Field(None, description="Why a team's entry is unranked.")
    submission: int | None = Field(None, description="Null for a baseline or a reported result.")
    submitted_at: datetime | None = None

    def value(self, column: Column) -> float | None:
        if column.name in SELF_REPORTED:
            return getattr(self.readme, column.name)  # type: ignore[no-any-return]
        return self.scores.get(column.name)

    @property
    def device(self) -> str:
        return "CPU" if self.readme.cpu else self.gpu or ("" if self.readme.cpu is None else "GPU")


class Leaderboard(BaseModel):
    hidden: bool = Field(False, description="True, with no entries, until scores are published.")
    rescoring: int = Field(0, description="Submissions that wait to be scored on new ground truth.")
    measuring: int = Field(0, description="Entries whose slow metrics are still to come.")
    testing: bool = Field(False, description="True while `tied` is still being worked out.")
    tie_method: str | None = Field(None, description="How `tied` was worked out.")
    rank_by: str | None = None
    metrics: list[Column] = []
    entries: list[BoardEntry] = []

    @property
    def self_reported(self) -> list[Column]:
        """The columns after the metrics: runtime, and the others that are in use."""
        return [
            column
            for name, column in SELF_REPORTED.items()
            if name in ("runtime", self.rank_by)
            or any(entry.value(column) is not None for entry in self.entries)
        ]

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(entry.reported for entry in self.entries if entry.reported))
