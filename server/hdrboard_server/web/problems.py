"""Turns every error into an RFC 9457 problem document or, outside the API, into a page."""

import logging
import math
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel
from sqlalchemy.exc import DataError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY

from hdrboard_scoring.limits import format_bytes
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_server.clock import now
from hdrboard_server.database import OUTAGES
from hdrboard_server.errors import NotAuthenticated, Refusal, TooMany, Unavailable
from hdrboard_server.web.dependencies import identify
from hdrboard_server.web.rendering import Renderer, redirect

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_OUTAGE_SECONDS = 10


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    problems: list[str] = []


OPENAPI_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "Refused",
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def install(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        if isinstance(refusal, NotAuthenticated) and not _wants_json(request):
            next_page = request.url.path if request.method == "GET" else "/"
            return redirect("/login?" + urlencode({"next": next_page}))
        response = answer(request, refusal.status, refusal.detail, refusal.problems)
        if isinstance(refusal, NotAuthenticated):
            response.headers["WWW-Authenticate"] = "Bearer"
        if isinstance(refusal, Unavailable):
            log.warning("%s", refusal.for_operators)
            response.headers["Retry-After"] = str(_OUTAGE_SECONDS)
        if isinstance(refusal, TooMany) and refusal.retry_at:
            seconds = (refusal.retry_at - now()).total_seconds()
            response.headers["Retry-After"] = str(max(math.ceil(seconds), 1))
        return response

    @app.exception_handler(InvalidInput)
    def unusable(request: Request, error: InvalidInput) -> Response:
        """Such as a metric whose package this host lacks, or a stored file that is damaged."""
        log.error("%s", error)
        return answer(request, HTTPStatus.CONFLICT, "The server cannot show this.", error.problems)

    def database_is_out(request: Request, error: Exception) -> Response:
        refusal = Unavailable("database")
        refusal.__cause__ = error.__cause__ or error
        return refused(request, refusal)

    for outage in OUTAGES:
        app.add_exception_handler(outage, database_is_out)

    @app.exception_handler(DataError)
    def unstorable(request: Request, error: DataError) -> Response:
        detail = "The request holds a NUL character, or a number that is out of range."
        return answer(request, HTTPStatus.BAD_REQUEST, detail)  # PostgreSQL takes neither

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        problems = [
            f"{printable(' '.join(map(str, each['loc'])))}: {each['msg']}"
            for each in error.errors()
        ]
        detail = "The request is malformed."
        is_form = request.headers.get("content-type") == "application/x-www-form-urlencoded"
        if is_form and _wants_json(request):
            detail += " To send JSON, set the header Content-Type: application/json."
        return answer(request, HTTPStatus.UNPROCESSABLE_ENTITY, detail, problems[:20])

    @app.exception_handler(HTTPException)
    def unrouted(request: Request, error: HTTPException) -> Response:
        details = {404: "There is nothing at this address.", 413: over_limit(request)}
        detail = details.get(error.status_code, error.detail)
        response = answer(request, HTTPStatus(error.status_code), detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    def crashed(request: Request, error: Exception) -> Response:
        detail = "The server failed. Its log has the cause. Try again in a moment."
        return answer(request, HTTPStatus.INTERNAL_SERVER_ERROR, detail)


def answer(
    request: Request, status: HTTPStatus, detail: str, problems: list[str] | None = None
) -> Response:
    """Blocks on the database to render a page, so call it from a thread."""
    detail = detail.encode(errors="replace").decode()  # it may quote a lone surrogate
    problem = Problem(title=status.phrase, status=status, detail=detail, problems=problems or [])
    if _wants_json(request):
        headers = getattr(request.state, "protocol_headers", None)
        return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)
    with request.app.state.site.session() as db:
        viewer = None
        if status != HTTPStatus.SERVICE_UNAVAILABLE:  # asking again would double the wait
            with suppress(Exception):  # the database may be what failed
                viewer = identify(request, db)
        return Renderer(request, viewer)("error.html", status, problem=problem)


def over_limit(request: Request) -> str:
    limit = format_bytes(request.scope[MAX_BODY_SIZE_SCOPE_KEY])
    return f"The request is over its limit of {limit}."


def _wants_json(request: Request) -> bool:
    return request.url.path.startswith("/api/")
