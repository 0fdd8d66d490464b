from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from hdrboard_server.errors import NotFound
from hdrboard_server.report.gallery import Gallery
from hdrboard_server.visibility import organizes, scores_are_public
from hdrboard_server.web.dependencies import CHALLENGE, Db, TheChallenge, Viewer
from hdrboard_server.web.rendering import Render, page_router
from hdrboard_server.web.turns import MyTurn

router = page_router(CHALLENGE + "/figures")

_SVG_POLICY = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


@router.get("")
def figures_page(render: Render, db: Db, challenge: TheChallenge) -> Response:
    gallery: Gallery = render.request.app.state.gallery
    is_all_public = all(map(scores_are_public, challenge.phases))
    return render(
        "challenges/figures.html",
        challenge=challenge,
        charts=gallery.charts(db, render.viewer, challenge),
        has_hidden=organizes(render.viewer, challenge) and not is_all_public,
    )


@router.get("/{figure}.svg")
async def get_figure(
    request: Request, db: Db, turn: MyTurn, viewer: Viewer, challenge: TheChallenge, figure: str
) -> Response:
    gallery: Gallery = request.app.state.gallery
    charts = await run_in_threadpool(gallery.charts, db, viewer, challenge)
    if not (chart := next((each for each in charts if each.name == figure), None)):
        raise NotFound("This challenge has no such figure.")
    await turn.step_aside(db)
    return Response(await gallery.svg(chart), headers=_SVG_POLICY, media_type="image/svg+xml")
