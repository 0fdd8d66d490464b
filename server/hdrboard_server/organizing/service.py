"""An organizer's decisions about teams, entries and phases."""

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from hdrboard_server.accounts.service import reset_path
from hdrboard_server.challenges.service import Board
from hdrboard_server.clock import now
from hdrboard_server.errors import Conflict, Forbidden, Invalid, NotFound
from hdrboard_server.models import (
    Announcement,
    Challenge,
    Membership,
    Phase,
    Status,
    Submission,
    Team,
    TeamStatus,
    User,
    Visibility,
)
from hdrboard_server.organizing import audit
from hdrboard_server.paging import Page, paged
from hdrboard_server.site import Site
from hdrboard_server.submissions.rescoring import queue_slow_metrics, requeue
from hdrboard_server.submissions.scoring import board_of
from hdrboard_server.submissions.service import entry_of, require_archive
from hdrboard_server.text import identity, one_line, paragraphs
from hdrboard_server.visibility import organizes, require_organizer

MAX_GRANT = 1000


def list_teams(
    db: Session, actor: User, challenge: Challenge, page: int, search: str = ""
) -> Page[Team]:
    """Those that wait for approval come first."""
    require_organizer(actor, challenge)
    wanted = identity(one_line("The search", search, 60, required=False))
    query = (
        select(Team)
        .where(
            Team.challenge_id == challenge.id, Team.name_identity.contains(wanted, autoescape=True)
        )
        .options(selectinload(Team.members))
        .order_by(Team.status != TeamStatus.PENDING, Team.name_identity)
    )
    return paged(db, query, page)


def approve(site: Site, db: Session, actor: User, team: Team) -> None:
    """Admit a waiting team, or reinstate a disqualified one."""
    with audit.action(db, actor, team.challenge, f"Approved the team “{team.name}”"):
        team.status, team.status_reason = TeamStatus.APPROVED, ""
    link = site.settings.link(f"/challenges/{team.challenge.slug}")
    _tell(site, team, "your team is approved", f"You can now get the data and submit:\n\n{link}\n")


def disqualify(site: Site, db: Session, actor: User, team: Team, reason: str) -> None:
    """Take a team off all boards. Its submissions stay, and approving it brings them back."""
    reason = one_line("The reason", reason, 300)
    with audit.action(db, actor, team.challenge, f"Disqualified the team “{team.name}”: {reason}"):
        team.status, team.status_reason = TeamStatus.DISQUALIFIED, reason
    _tell(site, team, "your team is disqualified", f"The organizers' reason: {reason}\n")


def grant(db: Session, actor: User, team: Team, board: Board, count: int) -> None:
    if not 1 <= count <= MAX_GRANT:
        raise Invalid(f"Grant between 1 and {MAX_GRANT} submissions.")
    summary = f"Granted “{team.name}” {count} extra submission(s) on {board.name}"
    with audit.action(db, actor, board.challenge, summary):
        entry_of(db, team, board).granted += count


def set_unranked(db: Session, actor: User, team: Team, board: Board, note: str) -> None:
    """With a note, the entry stays on the board without a rank. Without one, it ranks again."""
    note = one_line("The footnote", note, 300, required=False)
    summary = f"Left “{team.name}” unranked on {board.name}: {note}"
    with audit.action(
        db, actor, board.challenge, summary if note else f"Ranked “{team.name}” on {board.name}"
    ):
        entry_of(db, team, board).unranked_note = note or None


def set_published(
    db: Session, actor: User, challenge: Challenge, phase: Phase, published: bool
) -> None:
    summary = f"{'Published' if published else 'Hid'} the scores of the phase {phase.slug}"
    with audit.action(db, actor, challenge, summary):
        if phase.scores is not Visibility.HIDDEN:
            raise Conflict("This phase's scores are public from the start.")
        phase.published_at = now() if published else None


def retry(site: Site, db: Session, actor: User, submission: Submission) -> None:
    with audit.action(db, actor, submission.team.challenge, f"Retried submission {submission.id}"):
        board, this_one = board_of(submission), Submission.id == submission.id
        require_archive(submission)
        if submission.status in (Status.FAILED, Status.INVALID):
            requeue(db, board, this_one)
        elif not queue_slow_metrics(db, board, this_one):
            raise Conflict(
                "Only a failed or invalid submission can be scored again, or one whose slow "
                "metrics failed."
            )
    site.broker.wake()


def archive_key(db: Session, actor: User, submission: Submission) -> str:
    require_organizer(actor, submission.team.challenge)
    require_archive(submission)
    summary = f"Downloaded the archive of submission {submission.id}"
    audit.record_reading(db, actor, submission.team.challenge, summary)
    return submission.archive_key


def announce(db: Session, actor: User, challenge: Challenge, title: str, text: str) -> Announcement:
    announcement = Announcement(
        challenge_id=challenge.id,
        title=one_line("The title", title, 120),
        text=paragraphs("The text", text, 20_000, required=False),
    )
    with audit.action(db, actor, challenge, f"Announced “{announcement.title}”"):
        db.add(announcement)
    return announcement


def withdraw_announcement(db: Session, actor: User, challenge: Challenge, id: int) -> None:
    announcement = db.get(Announcement, id)
    if announcement is None or announcement.challenge_id != challenge.id:
        raise NotFound("This challenge has no such announcement.")
    with audit.action(db, actor, challenge, f"Withdrew the announcement “{announcement.title}”"):
        db.delete(announcement)


def make_reset_path(db: Session, actor: User, challenge: Challenge, user: User) -> str:
    """The link opens the whole account, so it must not reach beyond the actor's challenges."""
    with audit.action(db, actor, challenge, f"Made a password reset link for “{user.name}”"):
        joined = db.scalars(
            select(Challenge).join(Team).join(Membership).where(Membership.user_id == user.id)
        ).all()
        if (
            user.is_organizer
            or challenge not in joined
            or not all(organizes(actor, each) for each in joined)
        ):
            raise Forbidden(
                "This account is not one of your participants alone. Whoever runs the server can "
                "reset it with `hdrboard user reset`."
            )
        return reset_path(db, user)


def _tell(site: Site, team: Team, news: str, text: str) -> None:
    for member in team.members:
        site.mailer.send(member.user.email, f"{team.challenge.title}: {news}", text)
