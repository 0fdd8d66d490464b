"""Puts the whole report together. All but its site/ folder may hold hidden scores."""

import io
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import cast

from sqlalchemy.orm import Session

from hdrboard_server.analysis.uncertainty import estimate
from hdrboard_server.database import take_time
from hdrboard_server.errors import Conflict
from hdrboard_server.jobs.monitoring import active_jobs
from hdrboard_server.models import Challenge, User
from hdrboard_server.organizing import audit
from hdrboard_server.report import tables
from hdrboard_server.report.archive import archive_site
from hdrboard_server.report.charts import Chart, Format, draw
from hdrboard_server.report.figures import charts_of, file_stem, standings_of
from hdrboard_server.report.formats import WRITERS, latex_document
from hdrboard_server.report.participation import count_participation
from hdrboard_server.site import Site

CAVEAT_FILE = "provisional.txt"
Contents = dict[str, bytes | Chart]
"""By path. A chart is still to be drawn, in the format that its path ends in."""


def gather(site: Site, db: Session, actor: User | None, challenge: Challenge) -> Contents:
    audit.record_reading(db, actor, challenge, "Asked for the report")
    take_time(db.connection())
    standings, made = standings_of(db, challenge, with_hidden=True), {}
    if waiting := sum(leaderboard.rescoring for _, leaderboard in standings):
        raise Conflict(
            f"{waiting} submission(s) wait to be rescored, so the report would lack their teams. "
            "Try again once a worker has done that."
        )
    pending = active_jobs(db, challenge)[1]
    caveat = f"Provisional: {pending} job(s) of scoring were still to finish." * bool(pending)
    for board, leaderboard in standings:
        if leaderboard.entries:
            made[f"tables/{file_stem(board)}"] = tables.results_table(board, leaderboard, caveat)
        for metric in board.rules.metrics:
            if (uncertainty := estimate(db, board, leaderboard, metric)).entries:
                made[f"tables/{file_stem(board)}.uncertainty-{metric.name}"] = (
                    tables.uncertainty_table(board, metric, uncertainty)
                )
    made["tables/participation"] = tables.participation_table(*count_participation(db, challenge))
    charts = {f"figures/{chart.name}": chart for chart in charts_of(db, challenge, standings)}

    document = latex_document((f"{name}.tex" for name in made), (f"{name}.pdf" for name in charts))
    return {
        "report.tex": document.encode(),
        **({CAVEAT_FILE: f"{caveat}\n".encode()} if caveat else {}),
        **{
            f"{name}.{suffix}": write(table).encode()
            for name, table in made.items()
            for suffix, write in WRITERS.items()
        },
        **{
            f"{name}.{suffix}": chart for name, chart in charts.items() for suffix in ("pdf", "svg")
        },
        **{f"site/{name}": content for name, content in archive_site(site, db, challenge).items()},
    }


def render(contents: Contents) -> Iterator[tuple[str, bytes]]:
    drawn = cache(draw)  # the site mostly has the same figures
    for name, content in contents.items():
        yield (
            name,
            content if isinstance(content, bytes) else drawn(content, cast(Format, name[-3:])),
        )


def as_zip(contents: Contents) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in render(contents):
            archive.writestr(name, content)
    return buffer.getvalue()
