"""Deletes files. A row's key is blanked only once its file is gone, so a crash leaves no litter."""

import logging
from datetime import timedelta

from sqlalchemy import ColumnElement, exists, func, select, update
from sqlalchemy.orm import Session

from hdrboard_scoring.problems import InvalidInput
from hdrboard_server.challenges.service import Board, all_challenges, boards
from hdrboard_server.clock import now
from hdrboard_server.leaderboards.ordering import best_first
from hdrboard_server.leaderboards.service import standing_submissions
from hdrboard_server.locking import changing
from hdrboard_server.models import (
    ACTIVE,
    PENDING,
    BaselineRun,
    EntryRule,
    Job,
    JobKind,
    Score,
    Submission,
)
from hdrboard_server.site import Site
from hdrboard_server.visibility import scores_are_public

log = logging.getLogger(__name__)


def remove_spent_files(site: Site, db: Session) -> None:
    """An import copies what it accepts, and a baseline's new results replace its old ones."""
    is_superseded = Job.archive_key.not_in(select(BaselineRun.archive_key))
    is_spent = (Job.kind == JobKind.IMPORT) | ((Job.kind == JobKind.RUN_BASELINE) & is_superseded)
    _remove(site, db, Job, is_spent & Job.state.not_in(ACTIVE))


def remove_old_archives(site: Site, db: Session) -> None:
    if days := site.settings.keep_archives_days:
        old = Submission.created_at < now() - timedelta(days=days)
        every_board = [board for challenge in all_challenges(db) for board in boards(challenge)]
        for board in filter(_is_settled, every_board):
            try:
                doomed = old & _is_dispensable(board)
            except InvalidInput:  # without a metric's package, the board's entries are unknown
                continue
            if db.scalar(select(Submission.id).where(doomed).limit(1)):
                with changing(db, board.challenge.id):
                    db.execute(update(Submission).where(doomed).values(archive_deleted=True))
    _remove(site, db, Submission, Submission.archive_deleted.is_(True))


def _is_settled(board: Board) -> bool:
    """Which zips are spared would tell a team of hidden scores, and narrow an open choice."""
    may_choose = board.phase.entry is EntryRule.CHOSEN and not board.phase.has_ended(now())
    return scores_are_public(board.phase) and not may_choose


def _is_dispensable(board: Board) -> ColumnElement[bool]:
    """Not a team's entry under any rule or ground truth, since organizers may change both.

    While some of a team's submissions wait, as in a rescore, its entry is not known yet.
    """
    on_board = board.holds(Submission)
    waiting = select(Submission.team_id).where(on_board, Submission.status.in_(PENDING))
    condition = on_board & ~Submission.archive_deleted
    condition &= ~exists().where(Job.submission_id == Submission.id, Job.state.in_(ACTIVE))
    for rule in EntryRule:
        condition &= Submission.id.not_in(standing_submissions(board, rule))
    order = best_first(board.rules, Score.means)
    place = func.row_number().over(
        partition_by=(Submission.team_id, Score.truth_digest), order_by=order
    )
    ranked = select(Submission.id, place.label("place")).join(Score).where(on_board).subquery()
    condition &= Submission.id.not_in(select(ranked.c.id).where(ranked.c.place == 1))
    # One that was scored once, but not on today's ground truth, returns if that is put back.
    condition &= Submission.means.is_not(None) | ~Submission.ever_scored
    return condition & Submission.team_id.not_in(waiting.correlate(None))


def _remove(
    site: Site, db: Session, table: type[Job | Submission], condition: ColumnElement[bool]
) -> None:
    rows = db.execute(select(table.id, table.archive_key).where(condition, table.archive_key != ""))
    for id, key in rows.all():
        db.commit()  # no transaction waits for storage
        site.storage.remove(key)
        db.execute(update(table).where(table.id == id).values(archive_key=""))
        log.info("Deleted %s", key)
    db.commit()
