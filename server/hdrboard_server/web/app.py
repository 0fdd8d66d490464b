"""Joins the features into one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from hdrboard_scoring.version import __version__
from hdrboard_server import housekeeping
from hdrboard_server.accounts import api as accounts_api
from hdrboard_server.accounts import pages as accounts_pages
from hdrboard_server.analysis import api as analysis_api
from hdrboard_server.analysis import pages as analysis_pages
from hdrboard_server.baselines import api as baselines_api
from hdrboard_server.baselines import pages as baselines_pages
from hdrboard_server.challenges import api as challenges_api
from hdrboard_server.challenges import pages as challenges_pages
from hdrboard_server.leaderboards import api as leaderboards_api
from hdrboard_server.leaderboards import pages as leaderboards_pages
from hdrboard_server.leaderboards.cache import BoardCache
from hdrboard_server.operations import api as operations_api
from hdrboard_server.operations.metrics import Metrics
from hdrboard_server.organizing import api as organizing_api
from hdrboard_server.organizing import pages as organizing_pages
from hdrboard_server.report import api as report_api
from hdrboard_server.report import pages as report_pages
from hdrboard_server.report.gallery import Gallery
from hdrboard_server.site import Site
from hdrboard_server.splits import api as splits_api
from hdrboard_server.splits import pages as splits_pages
from hdrboard_server.submissions import api as submissions_api
from hdrboard_server.submissions import pages as submissions_pages
from hdrboard_server.teams import api as teams_api
from hdrboard_server.teams import pages as teams_pages
from hdrboard_server.uploads import api as uploads_api
from hdrboard_server.uploads import tus
from hdrboard_server.viewer import api as viewer_api
from hdrboard_server.viewer import pages as viewer_pages
from hdrboard_server.web import api_reference, problems
from hdrboard_server.web.guard import Guard
from hdrboard_server.web.turns import Limits

MAX_BODY_BYTES = 1_000_000  # routes that take files set their own limits

_API = (
    leaderboards_api,
    challenges_api,
    accounts_api,
    teams_api,
    splits_api,
    uploads_api,
    tus,
    submissions_api,
    organizing_api,
    baselines_api,
    analysis_api,
    report_api,
    viewer_api,
)
_PAGES = (
    leaderboards_pages,
    challenges_pages,
    accounts_pages,
    teams_pages,
    splits_pages,
    submissions_pages,
    organizing_pages,
    baselines_pages,
    analysis_pages,
    report_pages,
    viewer_pages,
    api_reference,
)


def create_app(site: Site) -> Guard:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with housekeeping.running(site):
            yield

    app = FastAPI(
        title="hdrboard",
        version=__version__,
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
        docs_url=None,  # both built-in references load scripts from a CDN
        redoc_url=None,
    )
    app.state.site = site
    app.state.boards = BoardCache(site)
    app.state.gallery = Gallery()
    app.state.limits = Limits()
    app.state.metrics = Metrics(site)
    problems.install(app)
    app.add_middleware(tus.MethodOverride)

    app.include_router(operations_api.router)
    for feature in _API:
        app.include_router(feature.router, prefix="/api/v1", responses=problems.OPENAPI_RESPONSES)
    for feature in _PAGES:
        app.include_router(feature.router)
    app.mount("/static/viewer", StaticFiles(packages=[("hdrboard_scoring.viewer", "static")]))
    app.mount("/static", StaticFiles(packages=[("hdrboard_server.web", "static")]))
    return Guard(app)
