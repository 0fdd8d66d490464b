from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from hdrboard_server.report import service
from hdrboard_server.web.dependencies import CHALLENGE, Db, Me, MyChallenge, ThisSite
from hdrboard_server.web.turns import MyTurn

router = APIRouter(tags=["Organizers"])


@router.get(CHALLENGE + "/report.zip", response_class=Response)
async def download_report(
    request: Request, site: ThisSite, db: Db, turn: MyTurn, me: Me, challenge: MyChallenge
) -> Response:
    """Tables, figures and an archive of the public site. All but that include hidden scores."""
    contents = await run_in_threadpool(service.gather, site, db, me, challenge)
    await turn.step_aside(db)
    headers = {"content-disposition": f'attachment; filename="{challenge.slug}-report.zip"'}
    archive = await request.app.state.gallery.apart(service.as_zip, contents)
    return Response(archive, headers=headers, media_type="application/zip")
