"""The order of the queue: teams take turns, and bulk work waits for all of them.

A job gets the next turn, or the one after that of its team's last waiting job. A burst thus spreads
over many turns, and another team's job waits for at most one more of it.
"""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hdrboard_server.models import ACTIVE, Job, JobState, Submission

ORDER = (Job.is_bulk, Job.turn, Job.id)

_FRESH = (Job.state.in_(ACTIVE), ~Job.is_bulk, Job.submission_id.is_not(None))


def next_turn(db: Session, team_id: int | None) -> int:
    begun = select(func.max(Job.turn) + 1).where(
        *_FRESH, Job.state == JobState.RUNNING, Job.failures <= 1
    )
    waiting = select(func.min(Job.turn)).where(*_FRESH)
    after_own = select(func.max(Job.turn) + 1).join(Job.submission).where(*_FRESH)
    upcoming = db.scalar(begun) or db.scalar(waiting) or 0
    return max(upcoming, db.scalar(after_own.where(Submission.team_id == team_id)) or 0)


def last_turn(db: Session, job: Job) -> int:
    """Behind every job that waits now."""
    alike = select(func.max(Job.turn)).where(Job.state.in_(ACTIVE), Job.queue == job.queue)
    return (db.scalar(alike) or 0) + 1
