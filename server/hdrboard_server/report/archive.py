"""A challenge's public pages as files that need no server: what a visitor sees, and no more."""

import posixpath
import re
from importlib.resources import files
from types import SimpleNamespace

from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import announcements, boards
from hdrboard_server.leaderboards.entries import Leaderboard
from hdrboard_server.leaderboards.ties import TieFinder
from hdrboard_server.models import Challenge
from hdrboard_server.report.charts import Chart
from hdrboard_server.report.figures import charts_of, standings_of
from hdrboard_server.site import Site
from hdrboard_server.web.templating import templates

_STATIC = ("base.css", "components.css", "icon.svg")
_OWN_LINK = re.compile(r'(<(?:a|img|link)\b[^<>]*? (?:href|src)=")(/(?!/)[^"#?]*)')


def archive_site(site: Site, db: Session, challenge: Challenge) -> dict[str, bytes | Chart]:
    """By path. A chart is to be drawn as SVG."""
    root = f"/challenges/{challenge.slug}"
    standings = standings_of(db, challenge, with_hidden=False)
    charts, tie_finder = charts_of(db, challenge, standings), TieFinder(site)
    leaderboards = {}
    for board, leaderboard in standings:
        ties = tie_finder.find(board, leaderboard)
        leaderboards[board.name] = ties.result().marked(leaderboard) if ties else leaderboard

    # By address: the file, its template and what that shows.
    pages: dict[str, tuple[str, str, dict[str, object]]] = {
        root: (
            "index.html",
            "challenges/overview.html",
            {"announcements": announcements(db, challenge)},
        ),
        f"{root}/figures": (
            "figures.html",
            "challenges/figures.html",
            {"charts": charts, "has_hidden": False},
        ),
    }
    for board in boards(challenge):
        pages[f"{board.path}/leaderboard"] = (
            f"boards/{board.track.slug}.{board.phase.slug}.html",
            "leaderboard.html",
            {"board": board, "leaderboard": leaderboards.get(board.name, Leaderboard(hidden=True))},
        )
    for page in challenge.pages:
        pages[f"{root}/pages/{page['slug']}"] = (
            f"pages/{page['slug']}.html",
            "challenges/page.html",
            {"page": page},
        )
    if challenge.terms:
        pages[f"{root}/terms"] = (
            "terms.html",
            "challenges/page.html",
            {"page": {"title": "Terms", "text": challenge.terms}},
        )

    static = files("hdrboard_server.web") / "static"
    contents: dict[str, bytes | Chart] = {
        f"static/{name}": (static / name).read_bytes() for name in _STATIC
    }
    contents |= {f"figures/{chart.name}.svg": chart for chart in charts}
    places = {f"/{name}": name for name in contents} | {f"{root}/{name}": name for name in contents}
    places |= {address: name for address, (name, *_) in pages.items()}
    visitor = {"viewer": None, "team": None, "notice": "", "refusal": None, "is_archive": True}
    for address, (name, template, context) in pages.items():
        request = SimpleNamespace(url=SimpleNamespace(path=address))
        html = templates.get_template(template).render(
            challenge=challenge, request=request, **visitor, **context
        )
        contents[name] = _with_relative_links(html, name, places).encode()
    return contents


def _with_relative_links(html: str, name: str, places: dict[str, str]) -> str:
    """A link to a page that is not archived leads to the front page."""

    def relative(link: re.Match[str]) -> str:
        return link[1] + posixpath.relpath(
            f"/{places.get(link[2], 'index.html')}", f"/{posixpath.dirname(name)}"
        )

    return _OWN_LINK.sub(relative, html)
