import threading
from functools import cache, partial
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from hdrboard_server.storage.base import Storage
from hdrboard_server.viewer import service
from hdrboard_server.viewer.service import Source
from hdrboard_server.web.dependencies import BOARD, Db, Me, MyBoard, ThisSite
from hdrboard_server.web.turns import MyTurn

router = APIRouter(include_in_schema=False)


@router.get(BOARD + "/pictures")
async def get_picture(
    request: Request,
    site: ThisSite,
    db: Db,
    turn: MyTurn,
    me: Me,
    board: MyBoard,
    image: str,
    source: str,
    step: Annotated[int, Query(ge=1, le=64)] = 1,
) -> Response:
    located = await run_in_threadpool(service.locate, db, me, board, source, image)
    await turn.step_aside(db)
    read = partial(_read, site.storage, located, image, step)
    png = await anyio.to_thread.run_sync(read, limiter=request.app.state.limits.decoding)
    return Response(png, media_type="image/png")


def _read(storage: Storage, source: Source, image: str, step: int) -> bytes:
    from hdrboard_server.viewer.pictures import read_picture  # with Numba

    return read_picture(storage, source, image, step)


@cache
def warm_up() -> None:
    """Load the decoders ahead of need. They take a second and 100 MB, so not at every start."""

    def load() -> None:
        from hdrboard_scoring.evaluation import load_compiled_code

        load_compiled_code()

    threading.Thread(target=load).start()
