from functools import partial

from fastapi import APIRouter, Request, Response

from hdrboard_server.leaderboards.cache import BoardCache
from hdrboard_server.leaderboards.entries import Leaderboard
from hdrboard_server.web.dependencies import BOARD, identify

router = APIRouter(tags=["Leaderboards"])


@router.get(BOARD + "/leaderboard", response_model=Leaderboard)
def get_leaderboard(request: Request, challenge: str, track: str, phase: str) -> Response:
    """One entry per team, best first. Equal displayed values share a rank."""
    # This is the route that crowds poll, so it resolves no dependencies and sends ready bytes.
    cache: BoardCache = request.app.state.boards
    snapshot = cache.get(challenge, track, phase, partial(identify, request))
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(
            snapshot.gzipped_json, 200, {"content-encoding": "gzip"}, "application/json"
        )
    return Response(snapshot.json, media_type="application/json")
