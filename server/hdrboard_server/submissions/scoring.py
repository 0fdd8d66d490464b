"""What scoring a submission reads and writes, and when it is done again."""

from typing import Any, TypedDict

from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.orm import Session

from hdrboard_server.jobs import service as jobs
from hdrboard_server.models import (
    COUNTED,
    Challenge,
    Job,
    JobKind,
    Phase,
    Score,
    Status,
    Submission,
)

ARCHIVE_DELETED = "This submission's zip is older than the site keeps them, and has been deleted."


class Result(TypedDict):
    means: dict[str, float]
    images: dict[str, dict[str, float]]
    readme: dict[str, Any]
    truth_digest: str
    scorer_version: str


def other_phases(challenge: Challenge, phase: Phase) -> dict[str, list[str]]:
    """The image ids of the phases that a team might have meant instead."""
    return {
        other.slug: list(other.split.sizes)
        for other in challenge.phases
        if other.split is not phase.split
    }


def record_score(db: Session, job: Job, result: Result) -> None:
    submission = db.get_one(Submission, job.submission_id)
    submission.means, submission.readme = result["means"], result["readme"]
    submission.ever_scored = True
    db.add(
        Score(
            submission_id=submission.id,
            job_id=job.id,
            truth_digest=result["truth_digest"],
            scorer_version=result["scorer_version"],
            means=result["means"],
            images=result["images"],
        )
    )


def rescore_outdated(db: Session, challenge: Challenge) -> list[str]:
    """Queue each submission whose phase has other ground truth now. Call with the lock held.

    They all leave the board in this one transaction, so it never mixes two versions. Those that an
    earlier rescore found invalid are included, so putting the right truth back restores them.
    Returns a line for the log, if any were queued.
    """
    rescored = exists().where(Job.submission_id == Submission.id, Job.is_bulk)
    in_play = Submission.status.in_(COUNTED) | (rescored & (Submission.status != Status.CANCELLED))
    count = sum(
        requeue(db, phase, in_play & (Submission.truth_digest != phase.split.truth_digest))
        for phase in challenge.phases
    )
    return [f"Queued {count} submission(s) for rescoring"] if count else []


def requeue(db: Session, phase: Phase, condition: ColumnElement[bool]) -> int:
    selected = (Submission.phase_id == phase.id) & condition
    # Its earlier scores stay on record, but cannot stand beside scores on other ground truth.
    db.execute(
        update(Submission)
        .where(selected, Submission.archive_deleted)
        .values(
            status=Status.FAILED,
            means=None,
            problems=[f"It cannot be scored on the new ground truth. {ARCHIVE_DELETED}"],
        )
    )
    selected &= ~Submission.archive_deleted
    rows = db.execute(
        select(Submission.id, Submission.archive_key).where(selected).order_by(Submission.id)
    ).all()
    jobs.cancel_where(db, Job.submission_id.in_(select(Submission.id).where(selected)))
    db.execute(
        update(Submission)
        .where(selected)
        .values(
            status=Status.QUEUED, means=None, problems=[], truth_digest=phase.split.truth_digest
        )
    )
    for id, key in rows:
        jobs.add(db, JobKind.SCORE, phase.challenge_id, key, submission_id=id, is_bulk=True)
    return len(rows)
