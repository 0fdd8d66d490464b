from functools import partial

from fastapi import Response

from hdrboard_server.leaderboards.cache import BoardCache
from hdrboard_server.leaderboards.entries import BoardEntry
from hdrboard_server.models import Team
from hdrboard_server.paging import Page
from hdrboard_server.teams.service import team_of
from hdrboard_server.web.dependencies import BOARD, Db, PageNumber, TheBoard, identify
from hdrboard_server.web.rendering import Render, page_router, redirect

router = page_router()
_ROWS = 500


@router.get(BOARD + "/leaderboard")
def leaderboard_page(render: Render, db: Db, board: TheBoard, page: PageNumber = 1) -> Response:
    cache: BoardCache = render.request.app.state.boards
    slugs = (board.challenge.slug, board.track.slug, board.phase.slug)
    leaderboard = cache.get(*slugs, partial(identify, render.request)).leaderboard
    team = team_of(db, render.viewer, board.challenge)
    return render(
        "leaderboard.html",
        challenge=board.challenge,
        board=board,
        leaderboard=leaderboard,
        rows=_page_of(leaderboard.entries, page, team),
        team=team,
    )


@router.get(BOARD)
def board_page(board: TheBoard) -> Response:
    return redirect(f"{board.path}/leaderboard")


def _page_of(entries: list[BoardEntry], page: int, team: Team | None) -> Page[BoardEntry]:
    """A team finds its own row on every page."""
    places = range((page - 1) * _ROWS, page * _ROWS)
    name = team and team.name
    rows = [
        entry
        for place, entry in enumerate(entries)
        if place in places or (entry.submission and entry.team == name)
    ]
    return Page(rows, page, has_more=len(entries) > places.stop)
