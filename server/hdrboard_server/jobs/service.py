"""The life of a job: queued, claimed under a lease, and ended exactly once.

Every write by a worker is conditional on the attempt that it claimed. A worker that was frozen
or cut off, and has lost its job, changes nothing when it comes back.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.orm import Session

from hdrboard_server.clock import now
from hdrboard_server.jobs.broker import CPU_QUEUE, GPU_QUEUE
from hdrboard_server.locking import changing
from hdrboard_server.models import ACTIVE, Job, JobKind, JobState, Status

log = logging.getLogger(__name__)

MAX_FAILURES = 5
_GAVE_UP = (
    f"The server failed {MAX_FAILURES} times to process this upload. That used no quota. "
    "Send it again, or ask the organizers to look at the worker's log."
)
_BASELINE_GAVE_UP = f"It failed {MAX_FAILURES} times. The worker's log says why."
_STATUS = {state: Status.SCORED if state is JobState.DONE else Status(state) for state in JobState}


@dataclass(frozen=True)
class Claim:
    job_id: int
    attempt: int
    challenge_id: int

    @property
    def is_current(self) -> ColumnElement[bool]:
        return and_(
            Job.id == self.job_id, Job.attempt == self.attempt, Job.state == JobState.RUNNING
        )


def add(
    db: Session,
    kind: JobKind,
    challenge_id: int,
    archive_key: str,
    *,
    submission_id: int | None = None,
    split_id: int | None = None,
    baseline_run_id: int | None = None,
    is_bulk: bool = False,
) -> None:
    """The caller commits, and then wakes the broker."""
    db.add(
        Job(
            kind=kind,
            queue=GPU_QUEUE if kind is JobKind.RUN_BASELINE else CPU_QUEUE,
            is_bulk=is_bulk,
            challenge_id=challenge_id,
            archive_key=archive_key,
            submission_id=submission_id,
            split_id=split_id,
            baseline_run_id=baseline_run_id,
        )
    )


def cancel_where(db: Session, condition: ColumnElement[bool]) -> int:
    """Returns how many. A worker that is running one finds out at its next heartbeat."""
    cancel = update(Job).where(condition, Job.state.in_(ACTIVE)).values(state=JobState.CANCELLED)
    return len(db.scalars(cancel.returning(Job.id)).all())


def claim_next(db: Session, queue: str, worker: str, lease: timedelta) -> Claim | None:
    waiting = select(Job).filter_by(state=JobState.QUEUED, queue=queue)
    while job := db.scalar(waiting.order_by(Job.is_bulk, Job.id).limit(1)):
        with changing(db, job.challenge_id):
            if job.state is JobState.QUEUED:  # else another worker was quicker
                _move(job, JobState.RUNNING)
                job.attempt += 1
                job.worker, job.lease_expires_at, job.images_done = worker, now() + lease, 0
                return Claim(job.id, job.attempt, job.challenge_id)
    return None


def heartbeat(db: Session, claim: Claim, lease: timedelta, done: int, total: int) -> bool:
    """Extend the lease. False means that the job is no longer this worker's."""
    renewed = db.scalar(
        update(Job)
        .where(claim.is_current)
        .values(lease_expires_at=now() + lease, images_done=done, images_total=total)
        .returning(Job.id)
    )
    db.commit()
    return renewed is not None


def complete(db: Session, claim: Claim, record: Callable[[Job], None]) -> None:
    """End the job, in one transaction with whatever `record` writes."""

    def succeed(job: Job) -> None:
        _move(job, JobState.DONE)
        record(job)

    _settle(db, claim, succeed)


def refuse(db: Session, claim: Claim, problems: Sequence[str]) -> None:
    _settle(db, claim, lambda job: _move(job, JobState.INVALID, problems))


def release(db: Session, claim: Claim) -> None:
    """Hand back a job that did nothing wrong, as when its worker shuts down."""
    _settle(db, claim, lambda job: _move(job, JobState.QUEUED))


def fail(db: Session, claim: Claim) -> None:
    """Queue the job again, unless it keeps failing."""

    def count_failure(job: Job) -> None:
        job.failures += 1
        if job.failures < MAX_FAILURES:
            _move(job, JobState.QUEUED)
        else:
            _move(job, JobState.FAILED, [_BASELINE_GAVE_UP if job.baseline_run else _GAVE_UP])

    _settle(db, claim, count_failure)


def reclaim_expired(db: Session) -> None:
    expired = select(Job.id, Job.attempt, Job.challenge_id).where(
        Job.state == JobState.RUNNING, Job.lease_expires_at < now()
    )
    for row in db.execute(expired).all():
        log.warning("The worker of job %d went silent", row.id)
        fail(db, Claim(*row))


def queues_with_work(db: Session) -> Sequence[str]:
    return db.scalars(select(Job.queue).filter_by(state=JobState.QUEUED).distinct()).all()


def _settle(db: Session, claim: Claim, change: Callable[[Job], None]) -> None:
    with changing(db, claim.challenge_id):
        if job := db.scalar(select(Job).where(claim.is_current)):
            change(job)
            log.info("Job %d (submission %s) is %s", job.id, job.submission_id, job.state)


def _move(job: Job, state: JobState, problems: Sequence[str] = ()) -> None:
    job.state, job.problems = state, list(problems)
    if subject := job.submission or job.baseline_run:
        subject.status, subject.problems = _STATUS[state], list(problems)
