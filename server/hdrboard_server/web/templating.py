"""The templates. They escape everything, and organizers' Markdown can hold no HTML."""

from functools import lru_cache

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_scoring.limits import format_bytes
from hdrboard_scoring.version import __version__
from hdrboard_server import clock
from hdrboard_server.challenges.service import Board, all_metrics, boards, current_phase
from hdrboard_server.visibility import organizes, scores_are_public

_markdown = MarkdownIt("js-default")  # tables, but no raw HTML and no javascript: links


@lru_cache(maxsize=128)
def _render_markdown(text: str) -> Markup:
    # The content security policy forbids the style attribute that aligns table cells.
    return Markup(_markdown.render(text).replace(' style="text-align:', ' class="align-'))


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("hdrboard_server.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "markdown": _render_markdown,
    "bytes": format_bytes,
    "spell": clock.spell,
}
templates.globals |= {
    "SELF_REPORTED": SELF_REPORTED,
    "all_metrics": all_metrics,
    "is_archive": False,
    "VERSION": __version__,
    "Board": Board,
    "boards": boards,
    "current_phase": current_phase,
    "now": clock.now,
    "organizes": organizes,
    "scores_are_public": scores_are_public,
}
templates.globals["ui"] = templates.get_template("parts.html").module
