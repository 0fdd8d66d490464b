"""Admitting, recording, cancelling and choosing submissions."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import Board
from hdrboard_server.clock import now, spell
from hdrboard_server.errors import Conflict, Forbidden, Gone, NotFound
from hdrboard_server.jobs import service as jobs
from hdrboard_server.locking import changing
from hdrboard_server.models import (
    COUNTED,
    PENDING,
    Entry,
    EntryRule,
    Job,
    JobKind,
    Phase,
    Status,
    Submission,
    Team,
    User,
)
from hdrboard_server.submissions.quota import Quota, quota_of
from hdrboard_server.submissions.rescoring import ARCHIVE_DELETED
from hdrboard_server.submissions.scoring import board_of
from hdrboard_server.teams.service import require_approved_team, team_of
from hdrboard_server.visibility import organizes


@dataclass(frozen=True)
class Archive:
    """An uploaded file that is safely in storage."""

    key: str
    size: int
    sha256: str
    file_name: str


@dataclass(frozen=True)
class Admission:
    team: Team
    quota: Quota
    truth_digest: str


def admit(db: Session, user: User, board: Board, begun_at: datetime) -> Admission:
    """Check that the user may submit. It runs before the first byte, and again after the last."""
    team = require_approved_team(db, user, board.challenge)
    require_open(board.phase, begun_at)
    if (truth_digest := board.split.truth_digest) is None:
        raise Conflict("The organizers have not added this phase's data yet.")
    quota = quota_of(db, team, board)
    quota.require_one()
    return Admission(team, quota, truth_digest)


def require_open(phase: Phase, begun_at: datetime) -> None:
    if phase.opens and not phase.has_opened(begun_at):
        raise Forbidden(f"This phase opens at {spell(phase.opens)}.")
    if phase.closes and phase.has_closed(begun_at):
        raise Forbidden(f"This phase closed at {spell(phase.closes)}.")
    if phase.closes and phase.has_ended(now()):
        raise Forbidden(
            f"This phase closed at {spell(phase.closes)}, and the {phase.grace_minutes} minutes "
            "of grace for uploads under way are over."
        )


def add(db: Session, user: User, board: Board, begun_at: datetime, archive: Archive) -> Submission:
    """Record a submission and queue its scoring. Call with the challenge locked."""
    admission = admit(db, user, board, begun_at)
    submission = Submission(
        team=admission.team,
        user=user,
        track=board.track,
        phase=board.phase,
        status=Status.QUEUED,
        truth_digest=admission.truth_digest,
        uses_grant=admission.quota.needs_grant,
        file_name=archive.file_name,
        archive_key=archive.key,
        archive_size=archive.size,
        archive_sha256=archive.sha256,
    )
    db.add(submission)
    db.flush()
    jobs.add(
        db,
        JobKind.SCORE,
        board.challenge.id,
        archive.key,
        submission_id=submission.id,
        team_id=submission.team_id,
    )
    return submission


def get_submission(db: Session, user: User, submission_id: int) -> Submission:
    """For its team and the organizers. To anyone else it does not exist."""
    if submission := db.get(Submission, submission_id):
        challenge = submission.team.challenge
        if organizes(user, challenge) or team_of(db, user, challenge) is submission.team:
            return submission
    raise NotFound("You have no such submission.")


def cancel(db: Session, user: User, submission: Submission) -> None:
    with changing(db, submission.team.challenge_id):
        _require_own(db, user, submission)
        # Also while it is being rescored: its team has had its answer, and the quota is spent.
        if submission.ever_scored:
            raise Conflict("This submission has been scored, so it cannot be cancelled.")
        if submission.status not in PENDING:
            raise Conflict(f"This submission is already {submission.status}.")
        submission.status = Status.CANCELLED
        jobs.cancel_where(db, Job.submission_id == submission.id)


def choose(db: Session, user: User, submission: Submission) -> None:
    """Make this the team's entry on its board."""
    with changing(db, submission.team.challenge_id):
        _require_own(db, user, submission)
        phase = submission.phase
        if phase.entry is not EntryRule.CHOSEN:
            raise Conflict(f"This phase shows each team's {phase.entry} submission.")
        if phase.has_ended(now()):
            raise Forbidden("The phase is over, so its entries are final.")
        if submission.status not in COUNTED:  # one still in the queue may be, to beat the deadline
            raise Conflict(f"This submission is {submission.status}, so it cannot be chosen.")
        require_archive(submission)
        entry_of(db, submission.team, board_of(submission)).chosen_submission_id = submission.id


def require_archive(submission: Submission) -> None:
    if submission.archive_deleted:
        raise Gone(ARCHIVE_DELETED)


def entry_of(db: Session, team: Team, board: Board) -> Entry:
    """The team's record on the board, added if need be. Call with the challenge locked."""
    entry = db.merge(Entry(phase_id=board.phase.id, track_id=board.track.id, team_id=team.id))
    db.flush()
    return entry


def _require_own(db: Session, user: User, submission: Submission) -> None:
    if team_of(db, user, submission.team.challenge) is not submission.team:
        raise Forbidden("Only the team that made a submission may do that.")
