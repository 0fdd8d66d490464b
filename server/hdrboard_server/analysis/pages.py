from fastapi import Response

from hdrboard_server.analysis import api, integrity, uncertainty
from hdrboard_server.web.dependencies import BOARD, CHALLENGE, Db, Me, MyBoard, MyChallenge
from hdrboard_server.web.rendering import Render, page_router

router = page_router()


@router.get(BOARD + "/console/statistics")
def statistics_page(render: Render, db: Db, board: MyBoard, metric: str | None = None) -> Response:
    return render(
        "console/statistics.html",
        challenge=board.challenge,
        board=board,
        metric=uncertainty.metric_of(board, metric),
        uncertainty=api.get_statistics(db, board, metric),
    )


@router.get(CHALLENGE + "/console/integrity")
def integrity_page(render: Render, db: Db, me: Me, challenge: MyChallenge) -> Response:
    return render(
        "console/integrity.html",
        challenge=challenge,
        findings=integrity.findings(db, me, challenge),
        newest=integrity.NEWEST,
    )
