"""Imports, as a job, the zip of a split that an organizer uploaded."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_server.baselines.runs import reconcile
from hdrboard_server.errors import Invalid
from hdrboard_server.jobs import service as jobs
from hdrboard_server.models import Challenge, Job, JobKind, Split, User
from hdrboard_server.organizing import audit
from hdrboard_server.splits.attaching import attach, check_splits
from hdrboard_server.splits.data import SplitData
from hdrboard_server.submissions.rescoring import rescore_outdated
from hdrboard_server.visibility import require_organizer


def queue_import(db: Session, user: User, split: Split, archive_key: str) -> None:
    """Call with the challenge locked."""
    challenge = db.get_one(Challenge, split.challenge_id)
    require_organizer(user, challenge)
    jobs.cancel_where(db, Job.split_id == split.id)
    jobs.add(db, JobKind.IMPORT, challenge.id, archive_key, split_id=split.id)
    audit.record(db, challenge, user, f"Uploaded files for the split {split.slug}")


def record_import(db: Session, job: Job, data: SplitData) -> None:
    if job.split is None:
        raise Invalid("The split was removed while its files were being imported.")
    changes = attach(job.split, data)
    check_splits(job.challenge)
    changes += rescore_outdated(db, job.challenge) + reconcile(db, job.challenge)
    if changes:
        audit.record(db, job.challenge, None, "\n".join(changes))


def latest_imports(db: Session, challenge: Challenge) -> dict[int | None, Job]:
    """The last import of each split, by its id. Read it before the splits, which it changes."""
    query = select(Job).filter_by(challenge_id=challenge.id, kind=JobKind.IMPORT)
    return {job.split_id: job for job in db.scalars(query.order_by(Job.id))}
