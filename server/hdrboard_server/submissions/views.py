"""Submissions as a given person may see them. Pages and the API show nothing else."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, joinedload

from hdrboard_scoring.readme import Readme
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.challenges.service import Board
from hdrboard_server.jobs.monitoring import JobProgress, progress_of
from hdrboard_server.models import PENDING, Challenge, Score, Status, Submission, Team, User
from hdrboard_server.paging import Page, paged
from hdrboard_server.visibility import require_organizer, rounded, sees_scores


class SubmissionView(BaseModel):
    id: int
    status: Status
    scores: dict[str, float] | None = Field(
        description="Rounded means. Null until scored, and while hidden. Slow metrics follow."
    )
    unranked: str | None = Field(description="Why the track's rules would give it no rank.")
    problems: list[str]
    progress: JobProgress | None = Field(description="While queued or running.")
    ever_scored: bool = Field(description="If so, it cannot be cancelled, and has used quota.")
    team: str
    user: str
    track: str
    phase: str
    created_at: datetime
    file_name: str
    size: int
    sha256: str
    readme: Readme


class ScoreView(BaseModel):
    """One scoring, exact and image by image."""

    model_config = {"from_attributes": True}

    created_at: datetime
    truth_digest: str
    scorer_version: str
    means: dict[str, float]
    images: dict[str, dict[str, float]]


def view_one(db: Session, viewer: User, submission: Submission) -> SubmissionView:
    return _views(db, viewer, submission.team.challenge, [submission])[0]


def team_history(
    db: Session, viewer: User, team: Team, board: Board, page: int
) -> Page[SubmissionView]:
    query = _newest_first().filter_by(team=team, track=board.track, phase=board.phase)
    return paged(db, query, page).map(lambda rows: _views(db, viewer, board.challenge, rows))


def all_submissions(
    db: Session,
    viewer: User,
    challenge: Challenge,
    page: int,
    *,
    status: Status | None = None,
    team_id: int | None = None,
) -> Page[SubmissionView]:
    require_organizer(viewer, challenge)
    query = _newest_first().where(Submission.phase_id.in_([phase.id for phase in challenge.phases]))
    if status:
        query = query.filter_by(status=status)
    if team_id:
        query = query.filter_by(team_id=team_id)
    return paged(db, query, page).map(lambda rows: _views(db, viewer, challenge, rows))


def score_history(db: Session, viewer: User, submission: Submission) -> list[ScoreView]:
    """For organizers only: a few per-image scores would reveal each image's best gain."""
    require_organizer(viewer, submission.team.challenge)
    query = select(Score).filter_by(submission_id=submission.id).order_by(Score.id.desc())
    return [ScoreView.model_validate(score) for score in db.scalars(query)]


def _newest_first() -> Select[Submission]:
    related = (Submission.team, Submission.user, Submission.track, Submission.phase)
    return select(Submission).options(*map(joinedload, related)).order_by(Submission.id.desc())


def _views(
    db: Session, viewer: User, challenge: Challenge, submissions: Sequence[Submission]
) -> list[SubmissionView]:
    pending = [submission.id for submission in submissions if submission.status in PENDING]
    progress = progress_of(db, pending) if pending else {}

    def view(submission: Submission) -> SubmissionView:
        rules, readme, scores = Rules.of(submission.track), Readme(**submission.readme), {}
        if submission.means and sees_scores(viewer, challenge, submission.phase):
            scores = rounded(submission.means, rules.metrics)
        objection = rules.objection(scores | readme.figures, with_scores=bool(scores))
        return SubmissionView(
            id=submission.id,
            status=submission.status,
            scores=scores or None,
            unranked=objection if submission.status is Status.SCORED else None,
            problems=submission.problems,
            progress=progress.get(submission.id),
            ever_scored=submission.ever_scored,
            team=submission.team.name,
            user=submission.user.name,
            track=submission.track.slug,
            phase=submission.phase.slug,
            created_at=submission.created_at,
            file_name=submission.file_name,
            size=submission.archive_size,
            sha256=submission.archive_sha256,
            readme=readme,
        )

    return list(map(view, submissions))
