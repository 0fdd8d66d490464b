"""The figures of the site, kept until what they show changes."""

import threading
from collections.abc import Callable
from typing import TypeVar

import anyio
from anyio import to_process
from sqlalchemy.orm import Session

from hdrboard_server.models import Challenge, User
from hdrboard_server.report.charts import Chart, draw
from hdrboard_server.report.figures import charts_of, standings_of
from hdrboard_server.visibility import organizes

Outcome = TypeVar("Outcome")

_KEPT_DRAWINGS = 200


class Gallery:
    def __init__(self) -> None:
        self._charts: dict[tuple[int, bool], tuple[int, list[Chart]]] = {}
        self._choosing = threading.Lock()
        self._drawings: dict[Chart, bytes] = {}
        self._drawing = anyio.Lock()

    def charts(self, db: Session, viewer: User | None, challenge: Challenge) -> list[Chart]:
        """Those that the viewer may see."""
        with_hidden = organizes(viewer, challenge)
        with self._choosing:  # a crowd of readers causes one build
            revision, charts = self._charts.get((challenge.id, with_hidden), (-1, []))
            if revision != challenge.revision:
                charts = charts_of(
                    db, challenge, standings_of(db, challenge, with_hidden=with_hidden)
                )
                self._charts[challenge.id, with_hidden] = challenge.revision, charts
        return charts

    async def svg(self, chart: Chart) -> bytes:
        if chart not in self._drawings:
            async with self._drawing:
                if chart not in self._drawings:
                    if len(self._drawings) >= _KEPT_DRAWINGS:
                        del self._drawings[next(iter(self._drawings))]
                    self._drawings[chart] = await to_process.run_sync(draw, chart, "svg")
        return self._drawings[chart]

    async def apart(self, work: Callable[..., Outcome], *arguments: object) -> Outcome:
        """In the one process that draws. Here, matplotlib would hold up every other request."""
        async with self._drawing:
            return await to_process.run_sync(work, *arguments)
