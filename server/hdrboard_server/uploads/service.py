"""Turns a received file into a submission."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

from sqlalchemy.orm import Session

from hdrboard_scoring.limits import format_bytes
from hdrboard_server.challenges.service import Board
from hdrboard_server.clock import now
from hdrboard_server.errors import Refusal, TooLarge
from hdrboard_server.locking import changing
from hdrboard_server.logs import about
from hdrboard_server.models import Submission, Team, User
from hdrboard_server.site import Site
from hdrboard_server.storage.scratch import NewFile
from hdrboard_server.submissions import service as submissions
from hdrboard_server.submissions.service import Archive

log = logging.getLogger(__name__)


def check_size(size: int, limit: int) -> None:
    if size == 0:
        raise Refusal("The upload is empty. Send the zip's bytes.")
    if size > limit:
        raise TooLarge(f"The upload is over the limit of {format_bytes(limit)}.")


def check_start(site: Site, db: Session, user: User, board: Board, size: int | None) -> Team:
    """Refuse, before its first byte, an upload that could not be accepted."""
    team = submissions.admit(db, user, board, now()).team
    if size is not None:
        check_size(size, site.settings.max_archive_size)
    return team


@contextmanager
def accepting(
    site: Site, db: Session, challenge_id: int, file: NewFile, file_name: str
) -> Iterator[Archive]:
    """Store the file durably, then lock the challenge for the block that queues a job for it."""
    archive = Archive(f"archives/{uuid4().hex}.zip", file.size, file.sha256, file_name)
    site.storage.keep(file.path, archive.key)
    try:
        with changing(db, challenge_id, shows=False):
            yield archive
    except Refusal:  # after any other error the commit may have happened, so the file stays
        site.storage.remove(archive.key)
        raise
    site.broker.wake()


def submit(
    site: Site, db: Session, user: User, board: Board, begun_at: datetime, file: NewFile
) -> Submission:
    check_size(file.size, site.settings.max_archive_size)
    with accepting(site, db, board.challenge.id, file, file_name="") as archive:
        submission = submissions.add(db, user, board, begun_at, archive)
    log_accepted(submission.id, file.size)
    return submission


def log_accepted(submission_id: int, size: int) -> None:
    with about(submission_id=submission_id):
        log.info("Accepted a submission of %s", format_bytes(size))
