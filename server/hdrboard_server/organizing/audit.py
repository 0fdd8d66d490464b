"""The log of what organizers did. Their rights are checked where it is written."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_server.locking import changing
from hdrboard_server.models import AuditEvent, Challenge, User
from hdrboard_server.paging import Page, paged
from hdrboard_server.visibility import require_organizer


def record(db: Session, challenge: Challenge, actor: User | None, summary: str) -> None:
    db.add(AuditEvent(challenge_id=challenge.id, user=actor, summary=summary))


@contextmanager
def action(db: Session, actor: User, challenge: Challenge, summary: str) -> Iterator[None]:
    """An organizer's change, which commits together with its line in the log or not at all."""
    require_organizer(actor, challenge)
    with changing(db, challenge.id):
        yield
        record(db, challenge, actor, summary)


def record_reading(db: Session, actor: User | None, challenge: Challenge, summary: str) -> None:
    """`actor` is None for the command line on the server."""
    if actor:
        require_organizer(actor, challenge)
    record(db, challenge, actor, summary)
    db.commit()


def events(db: Session, viewer: User, challenge: Challenge, page: int) -> Page[AuditEvent]:
    require_organizer(viewer, challenge)
    query = select(AuditEvent).filter_by(challenge_id=challenge.id)
    return paged(db, query.order_by(AuditEvent.id.desc()), page)
