"""Uploads that arrive in pieces: immutable chunks, and an offset that only moves forward."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from uuid import uuid4

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import Board
from hdrboard_server.clock import now
from hdrboard_server.database import count_updated
from hdrboard_server.errors import Conflict, Forbidden, Gone, NotFound, TooLarge, TooMany
from hdrboard_server.models import (
    Challenge,
    Chunk,
    Split,
    Track,
    Upload,
    User,
)
from hdrboard_server.periodic import surviving
from hdrboard_server.site import Site
from hdrboard_server.splits.replacing import queue_import
from hdrboard_server.storage.base import BLOCK_BYTES
from hdrboard_server.storage.scratch import NewFile
from hdrboard_server.submissions import service as submissions
from hdrboard_server.uploads.service import accepting, check_size, check_start, log_accepted
from hdrboard_server.visibility import require_organizer

IDLE_LIFETIME = timedelta(hours=24)
MAX_UNFINISHED = 20
MAX_CHUNKS = 20_000


@dataclass(frozen=True)
class Announced:
    """What a client says about a file before it sends it."""

    length: int
    metadata_header: str
    file_name: str
    fingerprint: str


def begin_submission(site: Site, db: Session, user: User, board: Board, file: Announced) -> Upload:
    team = check_start(site, db, user, board, file.length)
    return _begin(db, user, file, team_id=team.id, track_id=board.track.id, phase_id=board.phase.id)


def begin_split(
    site: Site, db: Session, user: User, challenge: Challenge, split: Split, file: Announced
) -> Upload:
    require_organizer(user, challenge)
    check_size(file.length, site.settings.max_split_size)
    return _begin(db, user, file, split_id=split.id)


def unfinished(db: Session, user: User, **target: int) -> list[Upload]:
    query = select(Upload).filter_by(user_id=user.id, **target).order_by(Upload.created_at)
    return list(db.scalars(query.where(Upload.offset < Upload.length, Upload.expires_at > now())))


def get_upload(db: Session, user: User, upload_id: str) -> Upload:
    upload = db.get(Upload, upload_id)
    if upload is None or upload.user_id != user.id:
        raise NotFound("You have no such upload. It may have expired; start it again.")
    if upload.expires_at <= now():
        raise Gone("This upload has expired. Start it again.")
    return upload


def finish_by(upload: Upload) -> datetime:
    ends_at = upload.phase.ends_at if upload.phase else None
    return min(upload.expires_at, ends_at or upload.expires_at).astimezone(UTC)


def check_next(upload: Upload, offset: int, size: int) -> None:
    """Check that `size` more bytes may follow at `offset`."""
    if offset != upload.offset:
        raise Conflict(f"The upload is at offset {upload.offset}, not {offset}.")
    if offset + size > upload.length:
        raise TooLarge(f"That is more than the {upload.length} bytes that were announced.")
    if upload.chunk_count >= MAX_CHUNKS:
        raise TooLarge(f"An upload may come in {MAX_CHUNKS:,} pieces at most. Send larger ones.")
    if upload.phase and offset < upload.length:
        submissions.require_open(upload.phase, upload.created_at)


def append(site: Site, db: Session, user: User, upload: Upload, piece: NewFile) -> None:
    offset = upload.offset
    check_next(upload, offset, piece.size)
    if offset + piece.size == upload.length:
        _finish(site, db, user, upload, piece)
        return
    db.commit()  # no transaction waits for storage
    key = f"{_folder(upload.id)}/{uuid4().hex}"
    site.storage.keep(piece.path, key)
    try:
        _advance(db, upload.id, offset, piece.size)
    except Conflict:
        site.storage.remove(key)
        raise
    db.add(Chunk(upload_id=upload.id, offset=offset, key=key))
    db.commit()


def terminate(site: Site, db: Session, upload: Upload) -> None:
    db.delete(upload)
    db.commit()
    _discard_chunks(site, upload.id)


def remove_expired(site: Site, db: Session) -> None:
    db.execute(delete(Upload).where(Upload.expires_at <= now()))
    db.commit()
    # Listed before the query, so a folder that appears meanwhile is not taken for an orphan.
    folders = {key.split("/")[1] for key in site.storage.sizes("uploads")}
    wanted = set(db.scalars(select(Upload.id).where(Upload.offset < Upload.length)))
    db.commit()
    for upload_id in folders - wanted:
        _discard_chunks(site, upload_id)


def _begin(db: Session, user: User, file: Announced, **target: int) -> Upload:
    if len(unfinished(db, user)) >= MAX_UNFINISHED:
        raise TooMany(f"You have {MAX_UNFINISHED} unfinished uploads. Resume or discard one.")
    upload = Upload(
        id=uuid4().hex, user_id=user.id, expires_at=now() + IDLE_LIFETIME, **vars(file), **target
    )
    db.add(upload)
    db.commit()
    return upload


def _finish(site: Site, db: Session, user: User, upload: Upload, last: NewFile) -> None:
    """The offset reaches the length in the transaction that queues the job, and never before.

    So a client that sees a complete upload knows that it was accepted.
    """
    upload_id, offset = upload.id, upload.offset
    target = upload.phase or db.get_one(Split, upload.split_id)
    keys = db.scalars(select(Chunk.key).filter_by(upload_id=upload.id).order_by(Chunk.offset)).all()
    db.commit()  # no connection is held while the pieces are joined
    with (
        _joined(site, keys, last) as whole,
        accepting(site, db, target.challenge_id, whole, upload.file_name) as archive,
    ):
        _advance(db, upload_id, offset, last.size)
        if isinstance(target, Split):
            queue_import(db, user, target, archive.key)
        else:
            challenge = db.get_one(Challenge, target.challenge_id)
            board = Board(challenge, db.get_one(Track, upload.track_id), target)
            submission = submissions.add(db, user, board, upload.created_at, archive)
            if submission.team_id != upload.team_id:
                raise Forbidden("You have changed teams since this upload began.")
            upload.submission_id = submission.id
        db.execute(delete(Chunk).filter_by(upload_id=upload.id))
    if upload.submission_id:
        log_accepted(upload.submission_id, upload.length)
    _discard_chunks(site, upload.id)


@contextmanager
def _joined(site: Site, keys: Sequence[str], last: NewFile) -> Iterator[NewFile]:
    if not keys:
        yield last
        return
    with site.storage.scratch.new_file() as whole, last.path.open("rb") as tail:
        try:
            for block in chain.from_iterable(map(site.storage.read, keys)):
                whole.write(block)
        except FileNotFoundError:
            raise Conflict("Another request has finished or discarded this upload.") from None
        shutil.copyfileobj(tail, whole, BLOCK_BYTES)
        yield whole


def _discard_chunks(site: Site, upload_id: str) -> None:
    with surviving():  # what is left here, `remove_expired` takes later
        site.storage.remove_folder(_folder(upload_id))


def _advance(db: Session, upload_id: str, offset: int, size: int) -> None:
    advanced = count_updated(
        db,
        update(Upload)
        .where(Upload.id == upload_id, Upload.offset == offset)
        .values(
            offset=offset + size,
            chunk_count=Upload.chunk_count + 1,
            expires_at=now() + IDLE_LIFETIME,
        ),
    )
    if not advanced:
        db.rollback()
        raise Conflict("Another request has continued or discarded this upload.")


def _folder(upload_id: str) -> str:
    return f"uploads/{upload_id}"
