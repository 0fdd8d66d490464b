"""Builds a board: one entry per team, with a rank in each column."""

from typing import Any

from sqlalchemy import ColumnElement, Select, and_, exists, func, select
from sqlalchemy.orm import Session

from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_scoring.readme import Readme
from hdrboard_server.baselines.runs import key_of
from hdrboard_server.challenges.service import Board
from hdrboard_server.leaderboards.entries import BoardEntry, Leaderboard
from hdrboard_server.leaderboards.ordering import best_first
from hdrboard_server.leaderboards.ranking import rank
from hdrboard_server.models import (
    ACTIVE,
    PENDING,
    BaselineRun,
    Entry,
    EntryRule,
    FactSheet,
    Job,
    JobKind,
    Membership,
    Status,
    Submission,
    Team,
    TeamStatus,
    User,
)
from hdrboard_server.visibility import rounded, sees_scores


def build(db: Session, board: Board) -> Leaderboard:
    """The board whoever asks. `cache.BoardCache` decides who is shown it."""
    rules, standing = board.rules, standing_submissions(board, board.phase.entry)
    metrics = rules.metrics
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
        .outerjoin(Entry, and_(Entry.team_id == Team.id, board.holds(Entry)))
        .outerjoin(FactSheet, team_and_track)
        .where(Submission.id.in_(standing), competes(board))
    )
    entries = [
        BoardEntry(
            team=row.team,
            user=row.user,
            scores=rounded(row.means, metrics),
            readme=Readme(**row.readme),
            gpu=row.gpu or "",
            ensemble=row.ensemble or "",
            note=row.unranked_note,
            submission=row.id,
            submitted_at=row.created_at,
        )
        for row in rows
    ]
    measuring = select(func.count(Job.id)).where(
        Job.kind == JobKind.MEASURE, Job.state.in_(ACTIVE), Job.submission_id.in_(standing)
    )
    is_incomplete = any(len(entry.scores) < len(metrics) for entry in entries)
    return Leaderboard(
        rescoring=_count_rescoring(db, board),
        measuring=db.scalars(measuring).one() if is_incomplete else 0,
        rank_by=rules.ranking.name,
        metrics=[*metrics],
        entries=rank([*entries, *_references(db, board), *_reported(board)], rules),
    )


def standing_submission(db: Session, viewer: User, team: Team, board: Board) -> int | None:
    """Which of the team's submissions is its entry, unless that would tell of hidden scores."""
    if board.phase.entry is EntryRule.BEST and not sees_scores(
        viewer, board.challenge, board.phase
    ):
        return None
    return db.scalar(standing_submissions(board, board.phase.entry, Submission.team_id == team.id))


def baseline_runs(db: Session, board: Board) -> list[BaselineRun]:
    """Those that the board shows."""
    keys = {key_of(board, name) for name in board.track.baselines}
    scored = select(BaselineRun).filter_by(split_id=board.split.id, status=Status.SCORED)
    runs = db.scalars(scored.order_by(BaselineRun.name))
    return [run for run in runs if (run.split_id, run.name, run.variant) in keys]


def _references(db: Session, board: Board) -> list[BoardEntry]:
    return [
        BoardEntry(
            reference=True,
            team=run.name,
            scores=rounded(run.means or {}, board.rules.metrics),
            readme=Readme(**run.readme),
            gpu="" if run.readme["cpu"] else run.device,
            submitted_at=run.created_at,
        )
        for run in baseline_runs(db, board)
    ]


def _reported(board: Board) -> list[BoardEntry]:
    metrics = board.rules.metrics
    return [
        BoardEntry(
            **{key: result[key] for key in ("team", "user", "gpu", "ensemble", "reference")},
            reported=table["source"],
            scores=rounded(result["scores"], metrics),
            readme=Readme(**{key: result[key] for key in SELF_REPORTED}),
            note=result["unranked"] or None,
        )
        for table in board.challenge.reported
        if (table["track"], table["phase"]) == (board.track.slug, board.phase.slug)
        for result in table["results"]
    ]


def standing_submissions(
    board: Board, rule: EntryRule, *conditions: ColumnElement[bool]
) -> Select[int]:
    choice = Entry.chosen_submission_id
    chosen = select(choice).where(board.holds(Entry), choice.is_not(None))
    orders: dict[EntryRule, list[ColumnElement[Any]]] = {
        EntryRule.BEST: best_first(board.rules),
        EntryRule.LATEST: [Submission.id.desc()],
        EntryRule.CHOSEN: [Submission.id.in_(chosen).desc(), Submission.id.desc()],
    }
    place = func.row_number().over(partition_by=Submission.team_id, order_by=orders[rule])
    scored = (
        select(Submission.id, place.label("place"))
        .where(board.holds(Submission), Submission.status == Status.SCORED, *conditions)
        .subquery()
    )
    return select(scored.c.id).where(scored.c.place == 1)


def competes(board: Board) -> ColumnElement[bool]:
    """A team that everyone left before the phase closed has withdrawn from it."""
    stayed: ColumnElement[bool] = Membership.left_at.is_(None)
    if board.phase.closes:
        stayed |= Membership.left_at >= board.phase.closes
    has_members = exists().where(Membership.team_id == Team.id, stayed)
    return and_(Team.status == TeamStatus.APPROVED, has_members)


def _count_rescoring(db: Session, board: Board) -> int:
    waiting = (board.holds(Submission), Submission.status.in_(PENDING), Submission.ever_scored)
    return db.scalars(select(func.count(Submission.id)).where(*waiting)).one()
