"""Queues submissions again, for new ground truth, new rules or metrics that they lack."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, exists, or_, select, true, update
from sqlalchemy.orm import Session

from hdrboard_scoring.catalog import SAME_AT_ANY_PEAK, find_metric
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.jobs import service as jobs
from hdrboard_server.jobs.broker import SLOW_QUEUE
from hdrboard_server.leaderboards.ordering import value_of
from hdrboard_server.models import (
    ACTIVE,
    COUNTED,
    Challenge,
    Job,
    JobKind,
    Status,
    Submission,
)

ARCHIVE_DELETED = "This submission's zip is older than the site keeps them, and has been deleted."


def rescore_outdated(
    db: Session, challenge: Challenge, earlier: Mapping[int, Rules] | None = None
) -> list[str]:
    """Queue each submission whose board has other ground truth now, or scores it another way.

    Call with the lock held, and with the `earlier` rules by track if they may have changed. They
    all leave the board in this one transaction, so it never mixes two versions. Those that an
    earlier rescore found invalid are included, so putting the right truth back restores them.
    Returns a line for the log, if any were queued.
    """
    rescored = exists().where(Job.submission_id == Submission.id, Job.is_bulk)
    in_play = Submission.status.in_(COUNTED) | (rescored & (Submission.status != Status.CANCELLED))
    count = measured = 0
    for board in boards(challenge):
        rules = board.rules
        before = (earlier or {}).get(board.track.id, rules)
        outdated = Submission.truth_digest != board.split.truth_digest
        known = set(before.prompt_scoring.metrics)
        if before.scoring.crop != rules.scoring.crop:
            outdated = true()
        elif before.scoring.peak_luminance != rules.scoring.peak_luminance:
            _keep_only(db, board, SAME_AT_ANY_PEAK)
            known &= SAME_AT_ANY_PEAK
        for name in set(rules.prompt_scoring.metrics) - known:
            outdated |= _lacks(name)
        count += requeue(db, board, in_play & outdated)
        if before.scoring != rules.scoring:  # a job under way measures the earlier columns
            jobs.cancel_where(db, (Job.kind == JobKind.MEASURE) & _is_for(board.holds(Submission)))
        measured += queue_slow_metrics(db, board, true())
    return [
        f"Queued {number} submission(s) for {purpose}"
        for number, purpose in ((count, "rescoring"), (measured, "further metrics"))
        if number
    ]


def queue_slow_metrics(db: Session, board: Board, condition: ColumnElement[bool]) -> int:
    """For those that lack any and have no job. Returns how many."""
    rules = board.rules
    if not (slow := set(rules.scoring.metrics) - set(rules.prompt_scoring.metrics)):
        return 0
    is_queued = exists().where(Job.submission_id == Submission.id, Job.state.in_(ACTIVE))
    rows = db.execute(
        select(Submission.id, Submission.archive_key)
        .where(board.holds(Submission), condition, or_(*map(_lacks, slow)), ~is_queued)
        .where(Submission.status == Status.SCORED, ~Submission.archive_deleted)
        .order_by(Submission.id.desc())
    ).all()
    for id, key in rows:
        jobs.add(
            db,
            JobKind.MEASURE,
            board.challenge.id,
            key,
            submission_id=id,
            queue=SLOW_QUEUE,
            is_bulk=True,
        )
    return len(rows)


def _keep_only(db: Session, board: Board, metrics: set[str]) -> None:
    scored = select(Submission).where(board.holds(Submission), Submission.means.is_not(None))
    for submission in db.scalars(scored):
        means = submission.means or {}
        submission.means = {name: value for name, value in means.items() if name in metrics}
    db.flush()


def _lacks(metric: str) -> ColumnElement[bool]:
    return value_of(find_metric(metric)).is_(None)


def _is_for(submissions: ColumnElement[bool]) -> ColumnElement[bool]:
    return Job.submission_id.in_(select(Submission.id).where(submissions))


def requeue(db: Session, board: Board, condition: ColumnElement[bool]) -> int:
    selected = board.holds(Submission) & condition
    # Its earlier scores stay on record, but cannot stand beside scores on other ground truth.
    db.execute(
        update(Submission)
        .where(selected, Submission.archive_deleted)
        .values(
            status=Status.FAILED,
            means=None,
            problems=[
                f"It cannot be scored again on the new ground truth or rules. {ARCHIVE_DELETED}"
            ],
        )
    )
    selected &= ~Submission.archive_deleted
    rows = db.execute(
        select(Submission.id, Submission.archive_key).where(selected).order_by(Submission.id)
    ).all()
    jobs.cancel_where(db, _is_for(selected))
    db.execute(
        update(Submission)
        .where(selected)
        .values(
            status=Status.QUEUED, means=None, problems=[], truth_digest=board.split.truth_digest
        )
    )
    for id, key in rows:
        jobs.add(db, JobKind.SCORE, board.challenge.id, key, submission_id=id, is_bulk=True)
    return len(rows)
