from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from hdrboard_server.clock import now
from hdrboard_server.errors import Interrupted, WrongMediaType
from hdrboard_server.submissions.views import SubmissionView, view_one
from hdrboard_server.uploads import service
from hdrboard_server.uploads.receiving import RAW_BODY_IN_OPENAPI, UNLIMITED_BODY, Body
from hdrboard_server.web.dependencies import BOARD, Db, Me, TheBoard, ThisSite
from hdrboard_server.web.turns import MyTurn

router = APIRouter(tags=["Submissions"])


@router.post(
    BOARD + "/submissions",
    status_code=202,
    max_body_size=UNLIMITED_BODY,
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/zip": RAW_BODY_IN_OPENAPI}}
    },
)
async def submit(
    request: Request,
    response: Response,
    site: ThisSite,
    db: Db,
    turn: MyTurn,
    me: Me,
    board: TheBoard,
) -> SubmissionView:
    """Send a zip of results as the raw body. The 202 means that it is safely stored."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise WrongMediaType("Send the zip as the raw body: with curl, -X POST -T FILE, not -F.")
    begun_at, body = now(), Body(request, site.settings.stall_seconds)
    await run_in_threadpool(service.check_start, site, db, me, board, body.declared_size)
    await turn.step_aside(db)
    with site.storage.scratch.new_file() as file:
        await body.copy_to(file, site.settings.max_archive_size + 1)
        if body.is_broken:
            raise Interrupted("The upload broke off, and nothing was submitted. Send it again.")
        submission = await turn.store(service.submit, site, db, me, board, begun_at, file)
    response.headers["Location"] = f"/api/v1/submissions/{submission.id}"
    return await run_in_threadpool(view_one, db, me, submission)
