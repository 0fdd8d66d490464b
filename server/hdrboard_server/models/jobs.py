from datetime import datetime
from enum import StrEnum, auto

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hdrboard_server.models.base import Base, Created, Id
from hdrboard_server.models.baselines import BaselineRun
from hdrboard_server.models.challenges import Challenge, Split
from hdrboard_server.models.submissions import Submission


class JobKind(StrEnum):
    SCORE = auto()
    MEASURE = auto()
    """Adds slow metrics to a score. Its submission stays scored, whatever becomes of it."""
    IMPORT = auto()
    RUN_BASELINE = auto()
    SCORE_BASELINE = auto()


class JobState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    INVALID = auto()
    FAILED = auto()
    CANCELLED = auto()


ACTIVE = (JobState.QUEUED, JobState.RUNNING)


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "queue", "is_bulk", "turn", "id"), Index(None, "kind"))

    id: Mapped[Id]
    kind: Mapped[JobKind]
    queue: Mapped[str]
    is_bulk: Mapped[bool] = mapped_column(default=False)
    """Waits until no fresh job does."""
    turn: Mapped[int] = mapped_column(server_default="0")
    """See `jobs.fairness`."""
    not_before: Mapped[datetime | None]
    """When its last worker, which may be what is at fault, can try again. Others can at once."""
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    submission_id: Mapped[int | None] = mapped_column(ForeignKey("submissions.id"), index=True)
    split_id: Mapped[int | None] = mapped_column(
        ForeignKey("splits.id", ondelete="SET NULL"), index=True
    )
    baseline_run_id: Mapped[int | None] = mapped_column(
        ForeignKey("baseline_runs.id", ondelete="SET NULL"), index=True
    )
    archive_key: Mapped[str]
    """What the job reads or, when it runs a baseline, writes. Blank once that is deleted."""
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED)
    attempt: Mapped[int] = mapped_column(default=0)
    """Rises with each claim, so a worker that lost the job can no longer write to it."""
    failures: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_expires_at: Mapped[datetime | None]
    images_done: Mapped[int] = mapped_column(default=0)
    images_total: Mapped[int] = mapped_column(default=0)
    problems: Mapped[list[str]] = mapped_column(default=list)
    created_at: Mapped[Created]

    challenge: Mapped[Challenge] = relationship()
    submission: Mapped[Submission | None] = relationship()
    split: Mapped[Split | None] = relationship()
    baseline_run: Mapped[BaselineRun | None] = relationship()


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queues: Mapped[list[str]]
    started_at: Mapped[Created]
    seen_at: Mapped[datetime]
