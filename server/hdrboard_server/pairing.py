"""Ties a database to its storage.

A process that had one without the other would accept files that no worker can find, or fail jobs
whose files are safe.
"""

from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_server.errors import Conflict
from hdrboard_server.models import Challenge, Installation
from hdrboard_server.storage.base import Storage

MARK_KEY = "site-id"

_REMEDY = (
    "Give every process the same HDRBOARD_DATABASE_URL and HDRBOARD_S3_URL or, without S3, the "
    "same HDRBOARD_DATA. To move a site, use `hdrboard backup` and `hdrboard restore`."
)


def check_pairing(db: Session, storage: Storage, *, may_change: bool) -> None:
    """With `may_change`, a site that has stored nothing yet takes any unused storage as its own."""
    installation = db.scalars(select(Installation)).one()
    is_empty = db.scalar(select(Challenge.id).limit(1)) is None
    db.commit()
    try:
        mark = b"".join(storage.read(MARK_KEY)).decode()
    except FileNotFoundError:
        if installation.is_paired:
            if not (is_empty and may_change):
                remedy = "If it is the right one, run `hdrboard migrate`." if is_empty else _REMEDY
                raise Conflict(
                    f"This storage does not hold the database's files. {remedy}"
                ) from None
            installation.id, installation.is_paired = uuid4().hex, False  # disowns the old storage
            db.commit()
        storage.write(MARK_KEY, (mark := installation.id).encode())
    if mark != installation.id:
        raise Conflict(f"This storage holds the files of another database. {_REMEDY}")
    installation.is_paired = True
    db.commit()
