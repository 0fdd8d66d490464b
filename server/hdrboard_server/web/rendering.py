"""Answers a request with a page, or with a redirect to one."""

from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from hdrboard_server.errors import Refusal
from hdrboard_server.models import User
from hdrboard_server.web.dependencies import Viewer
from hdrboard_server.web.templating import templates

_NOTICE_COOKIE = "hdrboard_notice"


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, include_in_schema=False)


class Renderer:
    def __init__(self, request: Request, viewer: Viewer) -> None:
        self.request = request
        self.viewer: User | None = viewer
        self._refusal: Refusal | None = None
        self._typed: Mapping[str, object] = {}

    def refusing(self, refusal: Refusal, **typed: object) -> Self:
        """Show the next page with the refusal on top, and with what was typed still in its form."""
        self._refusal, self._typed = refusal, typed
        return self

    def link(self, path: str) -> str:
        """A whole address, for a person to copy."""
        return str(self.request.app.state.site.settings.link(path, str(self.request.base_url)))

    def __call__(self, template: str, status: int = 200, /, **context: Any) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        html = templates.get_template(template).render(
            request=self.request,
            link=self.link,
            viewer=self.viewer,
            notice=notice,
            refusal=self._refusal,
            typed=self._typed,
            **context,
        )
        response = HTMLResponse(html, self._refusal.status if self._refusal else status)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE)
        return response


Render = Annotated[Renderer, Depends()]


def redirect(path: str, notice: str = "") -> Response:
    """Go on to a page, which shows `notice` once."""
    response = RedirectResponse(path, status_code=303)
    if notice:
        response.set_cookie(_NOTICE_COOKIE, quote(notice), max_age=60, httponly=True)
    return response
