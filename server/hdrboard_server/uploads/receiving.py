"""Copies a request's body to a file as it arrives, holding only a few megabytes of it."""

import anyio
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from hdrboard_server.storage.scratch import NewFile

UNLIMITED_BODY = 2**62  # for routes that check the size themselves, after authentication
RAW_BODY_IN_OPENAPI = {"schema": {"type": "string", "format": "binary"}}

_WRITE_BYTES = 4 << 20


class Body:
    def __init__(self, request: Request, patience_seconds: float) -> None:
        length = request.headers.get("content-length")
        self.declared_size = None if length is None else int(length)
        self.is_whole = False
        self.is_broken = False
        self._chunks = request.stream()
        self._patience = patience_seconds

    async def copy_to(self, file: NewFile, enough: int) -> None:
        """Copy until the body ends or breaks off, or the file holds at least `enough` bytes."""
        while file.size < enough and not (self.is_whole or self.is_broken):
            data = await self._read(min(_WRITE_BYTES, enough - file.size))
            await run_in_threadpool(file.write, data)

    async def _read(self, enough: int) -> bytes:
        chunks, size = [], 0
        try:
            while size < enough:
                with anyio.fail_after(self._patience):
                    chunks.append(await anext(self._chunks))
                size += len(chunks[-1])
        except StopAsyncIteration:
            self.is_whole = True
        except (ClientDisconnect, TimeoutError):
            self.is_broken = True
        return b"".join(chunks)
