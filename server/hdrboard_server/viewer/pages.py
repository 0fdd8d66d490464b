from typing import Annotated

from fastapi import Query, Response
from markupsafe import Markup

from hdrboard_scoring.viewer.contents import SCRIPTS, viewer_element
from hdrboard_server.viewer import service
from hdrboard_server.web.dependencies import BOARD, Db, Me, MyBoard
from hdrboard_server.web.rendering import Render, page_router

router = page_router()


@router.get(BOARD + "/console/viewer")
def viewer_page(
    render: Render,
    db: Db,
    me: Me,
    board: MyBoard,
    entry: Annotated[list[str], Query(default_factory=list)],
) -> Response:
    offered, shown = service.choose(db, me, board, entry)
    viewer = viewer_element(
        board.rules.scoring,
        board.split.sizes,
        board.split.scenes,
        service.input_names(board),
        shown,
        pictures=f"/api/v1{board.path}/pictures",
    )
    return render(
        "console/viewer.html",
        challenge=board.challenge,
        board=board,
        offered=offered,
        shown=[each.source for each in shown],
        most_shown=service.MOST_SHOWN,
        element=Markup(viewer),
        scripts=SCRIPTS,
    )
