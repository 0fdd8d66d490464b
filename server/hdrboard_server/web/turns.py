"""Keeps a crowd of requests from using up the threads or the database's connections.

A request holds its connection while it waits for a thread. If every thread were waiting for a
connection meanwhile, none would move. So fewer requests than there are connections may hold one in
that way. Uploads and downloads, which take minutes and wait for storage, give up their turn and
work in threads of their own.
"""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, ParamSpec, TypeVar

import anyio
from fastapi import Depends, Request
from sqlalchemy.orm import Session

from hdrboard_server.database import CONNECTIONS

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_STORING_THREADS = 8
_SENDING_THREADS = 16
_DECODING_THREADS = 3


class Limits:
    def __init__(self) -> None:
        self.turns = anyio.Semaphore(CONNECTIONS - 6)
        self.storing = anyio.CapacityLimiter(_STORING_THREADS)
        self.decoding = anyio.CapacityLimiter(_DECODING_THREADS)
        self.sending = anyio.CapacityLimiter(_SENDING_THREADS)


class Turn:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._is_over = limits, False

    def end(self) -> None:
        if not self._is_over:
            self._is_over = True
            self._limits.turns.release()

    async def step_aside(self, db: Session) -> None:
        """Call before waiting for a body. Each later use of `db` must end its own transaction."""
        await anyio.to_thread.run_sync(db.commit)
        self.end()

    async def store(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        """Run work that waits for storage."""
        call = partial(work, *args, **kwargs)
        return await anyio.to_thread.run_sync(call, limiter=self._limits.storing)


async def _turn(request: Request) -> AsyncIterator[Turn]:
    limits: Limits = request.app.state.limits
    await limits.turns.acquire()
    turn = Turn(limits)
    try:
        yield turn
    finally:
        turn.end()


MyTurn = Annotated[Turn, Depends(_turn, scope="function")]
