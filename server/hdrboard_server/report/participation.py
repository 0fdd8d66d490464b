"""Who took part. These counts tell nothing of scores, so hidden phases have them too."""

from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.models import Challenge, Submission, Team


class Participation(NamedTuple):
    board: Board
    teams: int
    """With a valid submission."""
    submissions: int
    valid: int


def count_participation(db: Session, challenge: Challenge) -> tuple[int, list[Participation]]:
    """The number of teams that registered, and what happened on each board."""
    registered = db.scalars(select(func.count(Team.id)).filter_by(challenge_id=challenge.id)).one()
    counts = select(
        func.count(Submission.team_id.distinct()).filter(Submission.ever_scored),
        func.count(Submission.id),
        func.count(Submission.id).filter(Submission.ever_scored),
    )
    return registered, [
        Participation(board, *db.execute(counts.where(board.holds(Submission))).one())
        for board in boards(challenge)
    ]
