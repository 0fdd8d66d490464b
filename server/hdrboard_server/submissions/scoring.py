"""What scoring a submission reads and writes."""

from collections.abc import Iterable
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from hdrboard_scoring.protocols import Scoring
from hdrboard_scoring.sketches import pack
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.models import (
    Job,
    Score,
    Submission,
)
from hdrboard_server.submissions.rescoring import queue_slow_metrics


class Result(TypedDict):
    means: dict[str, float]
    images: dict[str, dict[str, float]]
    readme: dict[str, Any]
    truth_digest: str
    scorer_version: str
    sketch: list[float]


def other_phases(board: Board) -> dict[str, list[str]]:
    """The image ids of the phases that a team might have meant instead."""
    return {
        other.phase.slug: list(other.split.sizes)
        for other in boards(board.challenge)
        if other.track is board.track and other.split is not board.split
    }


def board_of(submission: Submission) -> Board:
    return Board(submission.team.challenge, submission.track, submission.phase)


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
            sketch=pack(result["sketch"]),
        )
    )
    queue_slow_metrics(db, board_of(submission), Submission.id == submission.id)


def missing_metrics(submission: Submission) -> Scoring:
    scoring = board_of(submission).rules.scoring
    return scoring.only(name for name in scoring.metrics if name not in (submission.means or {}))


def record_slow_metrics(db: Session, job: Job, result: Result) -> None:
    submission = db.get_one(Submission, job.submission_id)
    score = db.scalars(select(Score).where(is_latest_score([submission.id]))).one()
    submission.means = (submission.means or {}) | result["means"]
    score.means = score.means | result["means"]
    score.images = {id: each | result["images"][id] for id, each in score.images.items()}


def is_latest_score(submission_ids: Iterable[int] | Select[int]) -> ColumnElement[bool]:
    latest = select(func.max(Score.id)).where(Score.submission_id.in_(submission_ids))
    return Score.id.in_(latest.group_by(Score.submission_id))
