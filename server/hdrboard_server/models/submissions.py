from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hdrboard_server.models.accounts import User
from hdrboard_server.models.base import Base, ByteCount, Created, Id
from hdrboard_server.models.challenges import Phase, Track
from hdrboard_server.models.teams import Team


class Status(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    SCORED = auto()
    INVALID = auto()
    FAILED = auto()
    CANCELLED = auto()


PENDING = (Status.QUEUED, Status.RUNNING)
COUNTED = (*PENDING, Status.SCORED)
"""The statuses that use quota."""


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (Index(None, "phase_id", "track_id", "status", "team_id"),)

    id: Mapped[Id]
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id"))
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"))
    status: Mapped[Status]
    means: Mapped[dict[str, float] | None]
    """Those of the latest score, while the status is scored. Views ask `visibility` for them."""
    truth_digest: Mapped[str]
    """The ground truth that the status refers to."""
    ever_scored: Mapped[bool] = mapped_column(default=False)
    """Then it has spent its quota for good, whatever a rescore makes of it."""
    uses_grant: Mapped[bool]
    """Paid for by an organizer's grant, not by the phase's quota."""
    created_at: Mapped[Created]
    file_name: Mapped[str]
    archive_key: Mapped[str]
    archive_deleted: Mapped[bool] = mapped_column(server_default=false())
    archive_size: Mapped[ByteCount]
    archive_sha256: Mapped[str]
    readme: Mapped[dict[str, Any]] = mapped_column(default=dict)
    problems: Mapped[list[str]] = mapped_column(default=list)

    team: Mapped[Team] = relationship()
    user: Mapped[User] = relationship()
    track: Mapped[Track] = relationship()
    phase: Mapped[Phase] = relationship()


class Score(Base):
    """One scoring of a submission. It only gains slow metrics: a rescore adds another."""

    __tablename__ = "scores"

    id: Mapped[Id]
    submission_id: Mapped[int] = mapped_column(ForeignKey("submissions.id"), index=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), unique=True)
    truth_digest: Mapped[str]
    scorer_version: Mapped[str]
    created_at: Mapped[Created]
    means: Mapped[dict[str, float]]
    images: Mapped[dict[str, Any]]
    """Each metric's value, by image id."""
    sketch: Mapped[bytes | None] = mapped_column(deferred=True)
    """See `hdrboard_scoring.sketches`."""


class Entry(Base):
    """What has been decided about a team on one board."""

    __tablename__ = "entries"

    phase_id: Mapped[int] = mapped_column(
        ForeignKey("phases.id", ondelete="CASCADE"), primary_key=True
    )
    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), primary_key=True)
    chosen_submission_id: Mapped[int | None] = mapped_column(ForeignKey("submissions.id"))
    granted: Mapped[int] = mapped_column(default=0)
    unranked_note: Mapped[str | None]
