"""Sends a stored file, or the one range of it that a client asks for to resume."""

import re
from collections.abc import AsyncIterator
from functools import partial
from mimetypes import guess_type

import anyio
from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from hdrboard_server.storage.base import Storage

_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class StoredFile(Response):
    """It turns to storage only once the request has let go of the database."""

    def __init__(self, key: str, file_name: str) -> None:
        """`file_name` is made of slugs and numbers, so it needs no quoting."""
        super().__init__()
        self._key, self._file_name = key, file_name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        storage: Storage = request.app.state.site.storage
        in_thread = partial(anyio.to_thread.run_sync, limiter=request.app.state.limits.sending)
        size = await in_thread(partial(storage.size, self._key))
        headers = {
            "content-disposition": f'attachment; filename="{self._file_name}"',
            "accept-ranges": "bytes",
            "etag": f'"{self._key.rpartition("/")[2].partition(".")[0]}"',
        }
        if span := _wanted_range(request, size, headers["etag"]):
            headers["content-range"] = f"bytes {span.start}-{span[-1]}/{size}"
        headers["content-length"] = str(len(span) if span else size)
        blocks = storage.read(self._key, span)

        async def content() -> AsyncIterator[bytes]:
            while block := await in_thread(partial(next, blocks, b"")):
                yield block

        media_type, _ = guess_type(self._file_name)
        await StreamingResponse(content(), 206 if span else 200, headers, media_type)(
            scope, receive, send
        )


def _wanted_range(request: Request, size: int, etag: str) -> range | None:
    match = _RANGE.fullmatch(request.headers.get("range", ""))
    if not (match and any(match.groups()) and request.headers.get("if-range", etag) == etag):
        return None
    first, last = match.groups()
    if first:
        span = range(size)[int(first) : int(last) + 1 if last else None]
    else:
        span = range(max(size - int(last), 0), size)
    if not span:
        detail = f"The file has {size} bytes, and none in that range."
        raise HTTPException(416, detail, {"content-range": f"bytes */{size}"})
    return span
