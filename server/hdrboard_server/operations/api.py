import secrets
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from hdrboard_server.pairing import MARK_KEY
from hdrboard_server.periodic import surviving
from hdrboard_server.web.dependencies import ThisSite

router = APIRouter(tags=["Site"])


@router.get("/healthz")
def health() -> dict[str, str]:
    """Answers while the server has a thread free to take a request."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "Something that an upload needs is down"}})
def readiness(site: ThisSite, response: Response) -> dict[str, bool]:
    """Whether an upload could be accepted now. The broker is not needed for that."""
    ready = dict.fromkeys(("database", "storage", "disk"), False)
    with surviving(), site.engine.connect() as connection:
        ready["database"] = connection.scalar(select(1)) == 1
    with surviving():
        ready["storage"] = site.storage.size(MARK_KEY) > 0
    with surviving(), site.storage.scratch.new_file() as file:
        file.write(b"room")
        ready["disk"] = True
    response.status_code = 200 if all(ready.values()) else 503
    return ready


@router.get("/metrics", include_in_schema=False)
def metrics(
    request: Request, site: ThisSite, authorization: Annotated[str, Header()] = ""
) -> Response:
    token = site.settings.metrics_token.get_secret_value()
    if not (token and secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode())):
        text = "Set HDRBOARD_METRICS_TOKEN, and send it as a bearer token.\n"
        return Response(text, 401, {"WWW-Authenticate": "Bearer"}, "text/plain")
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
