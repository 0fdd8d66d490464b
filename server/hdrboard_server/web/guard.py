"""What every request passes first: the cross-site check, headers that lock pages down, a timer."""

import time
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from hdrboard_server.web.problems import answer, over_limit

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: https:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # no cache may keep what only one person was allowed to see
}


class Guard:
    def __init__(self, app: FastAPI) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        scope["app"] = self.app
        request = Request(scope)
        replaced, start = False, time.perf_counter()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["path"].startswith("/static/"):
                    headers["cache-control"] = "no-cache"
                route = getattr(scope.get("route"), "path", "other")
                self.app.state.metrics.count_request(
                    scope["method"], route, message["status"], time.perf_counter() - start
                )
            await send(message)

        async def refuse(status: HTTPStatus, detail: str) -> None:
            response = await run_in_threadpool(answer, request, status, detail)
            await response(scope, receive, send_with_headers)

        async def send_from_app(message: Message) -> None:
            nonlocal replaced
            if _is_bare_size_refusal(message):
                replaced = True
                await refuse(HTTPStatus(413), over_limit(request))
            elif not replaced:
                await send_with_headers(message)

        if _is_forged(request):
            return await refuse(HTTPStatus.FORBIDDEN, "This request came from another site.")
        return await self.app(scope, receive, send_from_app)


def _is_forged(request: Request) -> bool:
    """Whether a browser sent a change on behalf of another origin. Programs send neither header."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return False
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _is_bare_size_refusal(message: Message) -> bool:
    """Starlette's body limit answers in plain text, past the exception handlers."""
    return message.get("status") == 413 and (
        MutableHeaders(scope=message).get("content-type", "").startswith("text/plain")
    )
