"""The one lock of the server. Changes to a challenge and all that is in it take turns."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import update
from sqlalchemy.orm import Session

from hdrboard_server.models import Challenge


@contextmanager
def changing(db: Session, challenge_id: int, *, shows: bool = True) -> Iterator[None]:
    """A transaction in which a check, of a quota say, still holds when it commits.

    Taking the lock raises the challenge's revision, so no change can leave a cached board stale.
    Only a change that never `shows` on a board or in a figure may leave the revision as it is.
    """
    try:
        db.execute(
            update(Challenge)
            .where(Challenge.id == challenge_id)
            .values(revision=Challenge.revision + int(shows))
        )
        db.expire_all()  # what was read before the lock may have changed since
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise
