"""Builds a board: one entry per team, with a rank in each column."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, and_, exists, func, select
from sqlalchemy.orm import Session

from hdrboard_scoring.catalog import METRIC_LABELS, RANKING_METRIC
from hdrboard_scoring.readme import Readme
from hdrboard_server.challenges.service import Board
from hdrboard_server.leaderboards.ranking import ranks
from hdrboard_server.models import (
    PENDING,
    BaselineRun,
    Entry,
    EntryRule,
    FactSheet,
    Membership,
    Status,
    Submission,
    Team,
    TeamStatus,
    User,
)
from hdrboard_server.visibility import rounded, sees_scores

_RANKED_README_FIELDS = ("runtime", "gmacs", "parameters")


class BoardEntry(BaseModel):
    rank: int | None = Field(None, description="Null for a baseline, or an entry left unranked.")
    reference: bool = Field(False, description="True for a baseline, whose name is in `team`.")
    team: str
    user: str = ""
    scores: dict[str, float]
    ranks: dict[str, int] = Field(default_factory=dict, description="The rank in each column.")
    readme: Readme = Field(description="Reported by a team, but measured for a baseline.")
    gpu: str
    ensemble: str = ""
    note: str | None = Field(None, description="Why a team's entry is unranked.")
    submission: int | None = Field(None, description="Null for a baseline.")
    submitted_at: datetime


class Leaderboard(BaseModel):
    hidden: bool = Field(False, description="True, with no entries, until scores are published.")
    rescoring: int = Field(0, description="Submissions that wait to be scored on new ground truth.")
    entries: list[BoardEntry] = []


def build(db: Session, board: Board) -> Leaderboard:
    """The board whoever asks. `cache.BoardCache` decides who is shown it."""
    team_and_track = and_(FactSheet.team_id == Team.id, FactSheet.track_id == board.track.id)
    rows = db.execute(
        select(
            Submission.id,
            Submission.means,
            Submission.readme,
            Submission.created_at,
            Team.name.label("team"),
            User.name.label("user"),
            Entry.unranked_note,
            FactSheet.gpu,
            FactSheet.ensemble,
        )
        .join(Submission.team)
        .join(Submission.user)
        .outerjoin(Entry, and_(Entry.team_id == Team.id, _on(board, Entry)))
        .outerjoin(FactSheet, team_and_track)
        .where(Submission.id.in_(standing_submissions(board, board.phase.entry)), _competes(board))
    )
    entries = [
        BoardEntry(
            team=row.team,
            user=row.user,
            scores=rounded(row.means),
            readme=Readme(**row.readme),
            gpu=row.gpu or "",
            ensemble=row.ensemble or "",
            note=row.unranked_note,
            submission=row.id,
            submitted_at=row.created_at,
        )
        for row in rows
    ]
    entries += _references(db, board)
    return Leaderboard(entries=rank(entries), rescoring=_count_rescoring(db, board))


def rank(entries: Sequence[BoardEntry]) -> list[BoardEntry]:
    """Rank the displayed values, so that equal numbers share a rank.

    A baseline stands where its score puts it. Teams that are left unranked go last.
    """
    competing = [entry for entry in entries if entry.note is None and not entry.reference]
    columns = {
        metric: [entry.scores.get(metric) for entry in competing] for metric in METRIC_LABELS
    }
    for field in _RANKED_README_FIELDS:
        columns[field] = [getattr(entry.readme, field) for entry in competing]
    for column, values in columns.items():
        places = ranks(values, higher_is_better=column in METRIC_LABELS)
        for entry, place in zip(competing, places, strict=True):
            if place is not None:
                entry.ranks[column] = place
    for entry in competing:
        entry.rank = entry.ranks.get(RANKING_METRIC)
    return sorted(
        entries,
        key=lambda entry: (
            entry.note is not None,
            -entry.scores.get(RANKING_METRIC, 0),
            entry.submission or 0,
        ),
    )


def standing_submission(db: Session, viewer: User, team: Team, board: Board) -> int | None:
    """Which of the team's submissions is its entry, unless that would tell of hidden scores."""
    if board.phase.entry is EntryRule.BEST and not sees_scores(
        viewer, board.challenge, board.phase
    ):
        return None
    return db.scalar(standing_submissions(board, board.phase.entry, Submission.team_id == team.id))


def _references(db: Session, board: Board) -> list[BoardEntry]:
    scored = select(BaselineRun).filter_by(split_id=board.phase.split_id, status=Status.SCORED)
    return [
        BoardEntry(
            reference=True,
            team=run.name,
            scores=rounded(run.means or {}),
            readme=Readme(**run.readme),
            gpu="" if run.readme["cpu"] else run.device,
            submitted_at=run.created_at,
        )
        for run in db.scalars(scored.order_by(BaselineRun.name))
        if run.name in board.track.baselines
    ]


def standing_submissions(
    board: Board, rule: EntryRule, *conditions: ColumnElement[bool]
) -> Select[int]:
    choice = Entry.chosen_submission_id
    chosen = select(choice).where(_on(board, Entry), choice.is_not(None))
    orders: dict[EntryRule, list[ColumnElement[Any]]] = {
        EntryRule.BEST: [Submission.means[RANKING_METRIC].as_float().desc(), Submission.id.asc()],
        EntryRule.LATEST: [Submission.id.desc()],
        EntryRule.CHOSEN: [Submission.id.in_(chosen).desc(), Submission.id.desc()],
    }
    place = func.row_number().over(partition_by=Submission.team_id, order_by=orders[rule])
    scored = (
        select(Submission.id, place.label("place"))
        .where(_on(board, Submission), Submission.status == Status.SCORED, *conditions)
        .subquery()
    )
    return select(scored.c.id).where(scored.c.place == 1)


def _competes(board: Board) -> ColumnElement[bool]:
    """A team that everyone left before the phase closed has withdrawn from it."""
    stayed: ColumnElement[bool] = Membership.left_at.is_(None)
    if board.phase.closes:
        stayed |= Membership.left_at >= board.phase.closes
    has_members = exists().where(Membership.team_id == Team.id, stayed)
    return and_(Team.status == TeamStatus.APPROVED, has_members)


def _count_rescoring(db: Session, board: Board) -> int:
    waiting = (_on(board, Submission), Submission.status.in_(PENDING), Submission.ever_scored)
    return db.scalars(select(func.count(Submission.id)).where(*waiting)).one()


def _on(board: Board, table: type[Submission | Entry]) -> ColumnElement[bool]:
    return and_(table.phase_id == board.phase.id, table.track_id == board.track.id)
