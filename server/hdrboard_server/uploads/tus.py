"""The tus 1.0.0 protocol: core, creation, expiration and termination."""

from base64 import b64decode
from email.utils import format_datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from hdrboard_scoring.problems import printable
from hdrboard_server.errors import Refusal, WrongMediaType, WrongVersion
from hdrboard_server.models import Upload
from hdrboard_server.uploads import resumable
from hdrboard_server.uploads.receiving import RAW_BODY_IN_OPENAPI, UNLIMITED_BODY, Body
from hdrboard_server.uploads.resumable import Announced
from hdrboard_server.web.dependencies import (
    BOARD,
    CHALLENGE,
    Db,
    Me,
    MyChallenge,
    TheBoard,
    TheSplit,
    ThisSite,
)
from hdrboard_server.web.turns import MyTurn

VERSION = "1.0.0"
MEDIA_TYPE = "application/offset+octet-stream"

_PROTOCOL_HEADERS = {"Tus-Resumable": VERSION, "Tus-Version": VERSION}
_RESULTS = BOARD + "/uploads"
_SPLIT = CHALLENGE + "/splits/{split}/uploads"
_UPLOAD = "/uploads/{upload_id}"
_CHUNK_BYTES = 64 << 20  # the most that a crash of the server can cost an upload

router = APIRouter(tags=["Resumable uploads"])


class MethodOverride:
    """tus lets a client that cannot send PATCH or DELETE name the method in a header."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and scope["path"].startswith("/api/v1/uploads/"):
            scope["method"] = Headers(scope=scope).get("x-http-method-override", "POST").upper()
        await self.app(scope, receive, send)


async def _check_version(request: Request, tus_resumable: Annotated[str, Header()] = "") -> None:
    request.state.protocol_headers = _PROTOCOL_HEADERS  # refusals must carry them too
    if tus_resumable != VERSION:
        raise WrongVersion(f"Send the header Tus-Resumable: {VERSION}.")


async def _announced(
    upload_length: Annotated[str, Header()] = "",
    upload_metadata: Annotated[str, Header(max_length=4000)] = "",
) -> Announced:
    try:
        pairs = [pair.strip().partition(" ") for pair in upload_metadata.split(",")]
        metadata = {key: b64decode(value, validate=True) for key, _, value in pairs}
    except ValueError:
        raise Refusal("Upload-Metadata must hold pairs of a key and a Base64 value.") from None
    file_name, fingerprint = (
        printable(metadata.get(key, b"").decode(errors="replace"))
        for key in ("filename", "fingerprint")
    )
    return Announced(
        _byte_count("Upload-Length", upload_length), upload_metadata, file_name, fingerprint
    )


def _upload(request: Request, db: Db, me: Me, upload_id: str) -> Upload:
    upload = resumable.get_upload(db, me, upload_id)
    request.state.protocol_headers = _headers_of(upload)
    return upload


def _headers_of(upload: Upload) -> dict[str, str]:
    expires = format_datetime(resumable.finish_by(upload), usegmt=True)
    return _PROTOCOL_HEADERS | {"Upload-Expires": expires}


SPEAKS_TUS = [Depends(_check_version)]
AnnouncedFile = Annotated[Announced, Depends(_announced)]
MyUpload = Annotated[Upload, Depends(_upload)]


class UnfinishedUpload(BaseModel):
    id: str
    file_name: str
    fingerprint: str
    offset: int
    length: int


@router.post(_RESULTS, status_code=201, dependencies=SPEAKS_TUS)
def begin_upload(site: ThisSite, db: Db, me: Me, board: TheBoard, file: AnnouncedFile) -> Response:
    """Size, quota and deadline are checked now. Metadata may hold `filename` and `fingerprint`."""
    return _describe(resumable.begin_submission(site, db, me, board, file), 201)


@router.get(_RESULTS, response_model=list[UnfinishedUpload])
def list_unfinished_uploads(db: Db, me: Me, board: TheBoard) -> object:
    """Yours on this board, so that a client can find the one to resume by its fingerprint."""
    return resumable.unfinished(db, me, track_id=board.track.id, phase_id=board.phase.id)


@router.post(_SPLIT, status_code=201, dependencies=SPEAKS_TUS, tags=["Organizers"])
def begin_split_upload(
    site: ThisSite, db: Db, me: Me, challenge: MyChallenge, split: TheSplit, file: AnnouncedFile
) -> Response:
    """A zip of the split's files, by tus. New ground truth rescores the split's submissions."""
    return _describe(resumable.begin_split(site, db, me, challenge, split, file), 201)


@router.get(_SPLIT, response_model=list[UnfinishedUpload], tags=["Organizers"])
def list_unfinished_split_uploads(db: Db, me: Me, _: MyChallenge, split: TheSplit) -> object:
    return resumable.unfinished(db, me, split_id=split.id)


@router.options(_RESULTS, include_in_schema=False)
@router.options(_SPLIT, include_in_schema=False)
@router.options(_UPLOAD, include_in_schema=False)
def describe_protocol(request: Request, site: ThisSite) -> Response:
    settings = site.settings
    limit = settings.max_split_size if "split" in request.path_params else settings.max_archive_size
    abilities = {
        "Tus-Extension": "creation,expiration,termination",
        "Tus-Max-Size": str(int(limit)),
    }
    return Response(status_code=204, headers=_PROTOCOL_HEADERS | abilities)


@router.head(_UPLOAD, dependencies=SPEAKS_TUS)
def get_offset(upload: MyUpload) -> Response:
    return _describe(upload, 200)


@router.patch(
    _UPLOAD,
    status_code=204,
    dependencies=SPEAKS_TUS,
    max_body_size=UNLIMITED_BODY,
    openapi_extra={"requestBody": {"content": {MEDIA_TYPE: RAW_BODY_IN_OPENAPI}}},
)
async def append(
    request: Request,
    site: ThisSite,
    db: Db,
    turn: MyTurn,
    me: Me,
    upload: MyUpload,
    upload_offset: Annotated[str, Header()] = "",
) -> Response:
    """Once the upload is whole, the header `Hdrboard-Submission` gives the submission's id."""
    if request.headers.get("content-type") != MEDIA_TYPE:
        raise WrongMediaType(f"Send the header Content-Type: {MEDIA_TYPE}.")
    offset, body = (
        _byte_count("Upload-Offset", upload_offset),
        Body(request, site.settings.stall_seconds),
    )
    await run_in_threadpool(resumable.check_next, upload, offset, body.declared_size or 0)
    await turn.step_aside(db)
    while not (body.is_whole or body.is_broken):
        with site.storage.scratch.new_file() as piece:
            await body.copy_to(piece, min(_CHUNK_BYTES, upload.length - upload.offset + 1))
            if piece.size:
                await turn.store(resumable.append, site, db, me, upload, piece)
    return await run_in_threadpool(_describe, upload, 204)


@router.delete(_UPLOAD, status_code=204, dependencies=SPEAKS_TUS)
def discard_upload(site: ThisSite, db: Db, upload: MyUpload) -> Response:
    resumable.terminate(site, db, upload)
    return Response(status_code=204, headers=_PROTOCOL_HEADERS)


def _describe(upload: Upload, status: int) -> Response:
    headers = _headers_of(upload) | {
        "Upload-Offset": str(upload.offset),
        "Upload-Length": str(upload.length),
    }
    if status == 201:
        headers["Location"] = f"/api/v1/uploads/{upload.id}"
    if upload.metadata_header:
        headers["Upload-Metadata"] = upload.metadata_header
    if upload.submission_id:
        headers["Hdrboard-Submission"] = str(upload.submission_id)
    return Response(status_code=status, headers=headers)


def _byte_count(header: str, value: str) -> int:
    if not (value.isascii() and value.isdecimal() and len(value) < 19):
        raise Refusal(f"The header {header} must be a number of bytes.")
    return int(value)
