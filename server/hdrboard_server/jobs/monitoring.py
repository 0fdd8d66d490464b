"""Where jobs stand in the queue, and which workers are alive."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, joinedload

from hdrboard_server.database import shared_now
from hdrboard_server.jobs import fairness
from hdrboard_server.models import (
    ACTIVE,
    BaselineRun,
    Challenge,
    Job,
    JobKind,
    JobState,
    Submission,
    Worker,
)

_FORGET_WORKERS_AFTER = timedelta(hours=1)
_LISTED_JOBS = 50


@dataclass(frozen=True)
class JobProgress:
    place: int | None
    """In the queue, from 1, or None once running."""
    images_done: int
    images_total: int


def progress_of(db: Session, submission_ids: Collection[int]) -> dict[int, JobProgress]:
    place = func.row_number().over(partition_by=(Job.queue, Job.state), order_by=fairness.ORDER)
    active = (
        select(
            Job.submission_id, Job.state, place.label("place"), Job.images_done, Job.images_total
        )
        .where(Job.state.in_(ACTIVE))
        .subquery()
    )
    rows = db.execute(select(active).where(active.c.submission_id.in_(submission_ids)))
    # A job may have ended since its submission was read as pending. Pages poll on seeing progress.
    just_ended = dict.fromkeys(submission_ids, JobProgress(None, 0, 0))
    return just_ended | {
        id: JobProgress(place, 0, 0) if state is JobState.QUEUED else JobProgress(None, done, total)
        for id, state, place, done, total in rows
    }


def active_jobs(db: Session, challenge: Challenge) -> tuple[Sequence[Job], int]:
    """The head of a challenge's queue, and its whole length."""
    condition = (Job.challenge_id == challenge.id) & Job.state.in_(ACTIVE)
    head = (
        select(Job)
        .where(condition)
        .options(
            joinedload(Job.submission).joinedload(Submission.team),
            joinedload(Job.split),
            joinedload(Job.baseline_run).joinedload(BaselineRun.split),
        )
        .order_by(Job.state == JobState.QUEUED, *fairness.ORDER)
        .limit(_LISTED_JOBS)
    )
    return db.scalars(head).all(), db.scalars(select(func.count()).where(condition)).one()


def report_alive(db: Session, name: str, queues: list[str]) -> None:
    now = shared_now(db)
    db.merge(Worker(name=name, queues=queues, seen_at=now))
    db.execute(delete(Worker).where(Worker.seen_at < now - _FORGET_WORKERS_AFTER))
    db.commit()


def report_stopped(db: Session, name: str) -> None:
    db.execute(delete(Worker).filter_by(name=name))
    db.commit()


def workers(db: Session, lease: timedelta) -> list[tuple[Worker, bool]]:
    """Each worker that has not said goodbye, and whether it still answers."""
    now = shared_now(db)
    known = db.scalars(select(Worker).order_by(Worker.seen_at.desc()))
    return [(worker, now - worker.seen_at < lease) for worker in known]


def served_queues(db: Session, lease: timedelta) -> set[str]:
    return {queue for worker, answers in workers(db, lease) if answers for queue in worker.queues}


def failed_measurements(db: Session, challenge: Challenge) -> Sequence[Submission]:
    """Submissions whose last job was for slow metrics, and gave up."""
    last = select(func.max(Job.id)).filter_by(challenge_id=challenge.id).group_by(Job.submission_id)
    failed = select(Job.submission_id).where(
        Job.kind == JobKind.MEASURE,
        Job.state.in_([JobState.FAILED, JobState.INVALID]),
        Job.id.in_(last),
    )
    return db.scalars(select(Submission).where(Submission.id.in_(failed)).limit(_LISTED_JOBS)).all()
