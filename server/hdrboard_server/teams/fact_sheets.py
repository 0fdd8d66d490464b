"""A team's account of its method, one per track."""

import re
from collections.abc import Iterable
from uuid import uuid4

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_server.clock import now
from hdrboard_server.errors import Invalid, NotFound
from hdrboard_server.locking import changing
from hdrboard_server.models import Challenge, FactSheet, Team, Track, User
from hdrboard_server.organizing import audit
from hdrboard_server.periodic import surviving
from hdrboard_server.site import Site
from hdrboard_server.teams.service import get_team, require_approved_team, team_of
from hdrboard_server.text import one_line
from hdrboard_server.visibility import require_organizer

MAX_PDF_BYTES = 20_000_000


_LABELS_AND_LENGTHS = {
    "code_url": ("The link to the code", 500),
    "gpu": ("The GPU", 60),
    "ensemble": ("The ensemble", 100),
    "extra_data": ("The extra data", 200),
}


class Facts(BaseModel):
    code_url: str | None = None
    gpu: str | None = None
    ensemble: str | None = None
    extra_data: str | None = None


def of_teams(db: Session, teams: Iterable[Team]) -> dict[tuple[int, int], FactSheet]:
    """By the ids of team and track."""
    query = select(FactSheet).where(FactSheet.team_id.in_([team.id for team in teams]))
    return {(sheet.team_id, sheet.track_id): sheet for sheet in db.scalars(query)}


def save(
    site: Site,
    db: Session,
    user: User,
    challenge: Challenge,
    track: Track,
    facts: Facts,
    pdf: bytes,
) -> FactSheet:
    """Facts that are None keep their value, and so does the PDF if `pdf` is empty."""
    team = require_approved_team(db, user, challenge)
    changes = {
        field: one_line(label, text, longest, required=False)
        for field, (label, longest) in _LABELS_AND_LENGTHS.items()
        if (text := getattr(facts, field)) is not None
    }
    if not re.match(r"https?://|$", changes.get("code_url", ""), re.IGNORECASE):
        raise Invalid("The link to the code must start with https:// or http://.")
    if pdf:
        db.commit()  # no transaction waits for storage
        changes["pdf_key"] = _store_pdf(site, pdf)
    with changing(db, challenge.id):
        earlier = db.get(FactSheet, (team.id, track.id))
        replaced_key = earlier.pdf_key if earlier and pdf else None
        sheet = db.merge(FactSheet(team_id=team.id, track_id=track.id, updated_at=now(), **changes))
    if replaced_key:
        with surviving():  # the new sheet is saved, whatever becomes of the old file
            site.storage.remove(replaced_key)
    return sheet


def pdf_key(db: Session, user: User, challenge: Challenge, team_id: int, track: Track) -> str:
    """For the team itself and for the organizers."""
    team = get_team(db, challenge, team_id)
    is_own = team_of(db, user, challenge) is team
    if not is_own:
        require_organizer(user, challenge)
    sheet = db.get(FactSheet, (team.id, track.id))
    if sheet is None or sheet.pdf_key is None:
        raise NotFound("The team has sent no PDF for this track.")
    if not is_own:
        summary = f"Downloaded the fact sheet of “{team.name}” for {track.slug}"
        audit.record_reading(db, user, challenge, summary)
    return sheet.pdf_key


def _store_pdf(site: Site, pdf: bytes) -> str:
    if b"%PDF-" not in pdf[:1024]:
        raise Invalid("The fact sheet is not a PDF. Export it as one.")
    key = f"fact-sheets/{uuid4().hex}.pdf"
    site.storage.write(key, pdf)
    return key
