"""The life of a job: queued, claimed under a lease, and ended exactly once.

Every write by a worker is conditional on the attempt that it claimed. A worker that was frozen
or cut off, and has lost its job, changes nothing when it comes back.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.orm import Session

from hdrboard_server.database import count_updated, shared_now
from hdrboard_server.jobs import fairness
from hdrboard_server.jobs.broker import CPU_QUEUE
from hdrboard_server.locking import changing
from hdrboard_server.logs import about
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
    kind: JobKind
    submission_id: int | None

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(job.id, job.attempt, job.challenge_id, job.kind, job.submission_id)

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
    team_id: int | None = None,
    queue: str = CPU_QUEUE,
    is_bulk: bool = False,
) -> None:
    """The caller commits, and then wakes the broker."""
    db.add(
        Job(
            kind=kind,
            queue=queue,
            is_bulk=is_bulk,
            turn=0 if is_bulk else fairness.next_turn(db, team_id),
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
    return count_updated(db, cancel)


def claim_next(db: Session, queue: str, worker: str, lease: timedelta) -> Claim | None:
    waiting = select(Job).filter_by(state=JobState.QUEUED, queue=queue)
    due = waiting.where(
        Job.not_before.is_(None) | (Job.not_before <= shared_now(db)) | (Job.worker != worker)
    )
    while job := db.scalar(due.order_by(*fairness.ORDER).limit(1)):
        with changing(db, job.challenge_id, shows=False):
            if job.state is JobState.QUEUED:  # else another worker was quicker
                _move(job, JobState.RUNNING)
                job.attempt += 1
                job.worker, job.images_done = worker, 0
                job.lease_expires_at = shared_now(db) + lease
                return Claim.of(job)
    return None


def heartbeat(db: Session, claim: Claim, lease: timedelta, done: int, total: int) -> bool:
    """Extend the lease. False means that the job is no longer this worker's."""
    renewed = count_updated(
        db,
        update(Job)
        .where(claim.is_current)
        .values(lease_expires_at=shared_now(db) + lease, images_done=done, images_total=total),
    )
    db.commit()
    return bool(renewed)


def complete(db: Session, claim: Claim, record: Callable[[Job], None]) -> None:
    """End the job, in one transaction with whatever `record` writes."""

    def succeed(job: Job) -> None:
        _move(job, JobState.DONE)
        record(job)

    _settle(db, claim, succeed)


def refuse(db: Session, claim: Claim, problems: Sequence[str]) -> None:
    _settle(db, claim, lambda job: _move(job, JobState.INVALID, problems))


def release(db: Session, claim: Claim, pause: timedelta = timedelta()) -> None:
    """Hand back a job that did nothing wrong, as when its worker shuts down or storage is out."""

    def put_back(job: Job) -> None:
        _move(job, JobState.QUEUED)
        job.not_before = shared_now(db) + pause

    _settle(db, claim, put_back)


def fail(db: Session, claim: Claim, pause: timedelta = timedelta()) -> None:
    """Queue the job again, unless it keeps failing. Each earlier failure adds a `pause`."""

    def count_failure(job: Job) -> None:
        job.not_before = shared_now(db) + job.failures * pause
        job.failures += 1
        if job.failures > 1:  # once may be chance; twice, and others should not wait for it
            job.turn = fairness.last_turn(db, job)
        if job.failures < MAX_FAILURES:
            _move(job, JobState.QUEUED)
        else:
            _move(job, JobState.FAILED, [_BASELINE_GAVE_UP if job.baseline_run else _GAVE_UP])

    _settle(db, claim, count_failure)


def reclaim_expired(db: Session) -> int:
    expired = select(Job).where(
        Job.state == JobState.RUNNING, Job.lease_expires_at < shared_now(db)
    )
    claims = [Claim.of(job) for job in db.scalars(expired)]
    for claim in claims:
        with about(job_id=claim.job_id, submission_id=claim.submission_id):
            log.warning("The job's worker went silent")
            fail(db, claim)
    return len(claims)


def queues_with_work(db: Session) -> Sequence[str]:
    return db.scalars(select(Job.queue).filter_by(state=JobState.QUEUED).distinct()).all()


def _settle(db: Session, claim: Claim, change: Callable[[Job], None]) -> None:
    with changing(db, claim.challenge_id):
        if job := db.scalar(select(Job).where(claim.is_current)):
            change(job)
            log.info("The job to %s is %s", job.kind.replace("_", " "), job.state)


def _move(job: Job, state: JobState, problems: Sequence[str] = ()) -> None:
    job.state, job.problems = state, list(problems)
    if job.kind is not JobKind.MEASURE and (subject := job.submission or job.baseline_run):
        subject.status, subject.problems = _STATUS[state], list(problems)
