from typing import Annotated, Self

from fastapi import APIRouter, Body, Depends, File, Request, UploadFile
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field

from hdrboard_server.errors import WrongMediaType
from hdrboard_server.models import Team, TeamStatus
from hdrboard_server.teams import fact_sheets, service
from hdrboard_server.teams.fact_sheets import MAX_PDF_BYTES, Facts
from hdrboard_server.web.dependencies import (
    CHALLENGE,
    Db,
    Me,
    RowId,
    TheChallenge,
    TheTrack,
    ThisSite,
)
from hdrboard_server.web.downloads import StoredFile

router = APIRouter(prefix=CHALLENGE, tags=["Teams"])


class NewTeam(BaseModel):
    name: str
    accept_terms: bool = Field(False, description="Needed where the challenge has terms.")


class Joining(BaseModel):
    invitation: str
    accept_terms: bool = False


class TeamView(BaseModel):
    id: int
    name: str
    status: TeamStatus
    members: list[str]
    invitation: str

    @classmethod
    def of(cls, team: Team) -> Self:
        members = [member.user.name for member in team.members]
        return cls(
            id=team.id,
            name=team.name,
            status=team.status,
            members=members,
            invitation=team.invitation,
        )


class FactSheetForm(Facts):
    pdf: UploadFile | None = None

    def pdf_bytes(self) -> bytes:
        return self.pdf.file.read() if self.pdf else b""


async def _sent(request: Request, form: Annotated[FactSheetForm, File()]) -> FactSheetForm:
    if "form" not in request.headers.get("content-type", ""):
        raise WrongMediaType("Send a form: with curl, -F gpu=V100 -F pdf=@sheet.pdf.")
    fields = await request.form()  # FastAPI takes an emptied field for one that was not sent
    return form.model_copy(
        update={name: "" for name in Facts.model_fields if fields.get(name) == ""}
    )


SentFactSheet = Annotated[FactSheetForm, Depends(_sent)]


@router.post("/teams", status_code=201)
def create_team(db: Db, me: Me, challenge: TheChallenge, new: NewTeam) -> TeamView:
    return TeamView.of(service.create(db, me, challenge, new.name, new.accept_terms))


@router.get("/team")
def my_team(db: Db, me: Me, challenge: TheChallenge) -> TeamView:
    return TeamView.of(service.require_team(db, me, challenge))


@router.patch("/team")
def rename_team(
    db: Db, me: Me, challenge: TheChallenge, name: Annotated[str, Body(embed=True)]
) -> TeamView:
    return TeamView.of(service.rename(db, me, challenge, name))


@router.post("/team/members", status_code=201)
def join_team(db: Db, me: Me, challenge: TheChallenge, joining: Joining) -> TeamView:
    return TeamView.of(service.join(db, me, challenge, joining.invitation, joining.accept_terms))


@router.delete("/team/members/{name:path}", status_code=204)
def remove_member(db: Db, me: Me, challenge: TheChallenge, name: str) -> None:
    """Leave your team, or remove someone who joined after you. Used quota follows the person."""
    service.remove_member(db, me, challenge, name)


@router.post("/team/invitation")
def renew_invitation(db: Db, me: Me, challenge: TheChallenge) -> TeamView:
    return TeamView.of(service.renew_invitation(db, me, challenge))


@router.put("/tracks/{track}/fact-sheet", response_model=Facts, max_body_size=MAX_PDF_BYTES)
def save_fact_sheet(
    site: ThisSite,
    db: Db,
    me: Me,
    challenge: TheChallenge,
    track: TheTrack,
    form: SentFactSheet,
) -> object:
    """A field that is not sent keeps its value."""
    return fact_sheets.save(site, db, me, challenge, track, form, form.pdf_bytes())


@router.get("/tracks/{track}/teams/{team_id}/fact-sheet", response_class=StreamingResponse)
def download_fact_sheet(
    db: Db, me: Me, challenge: TheChallenge, track: TheTrack, team_id: RowId
) -> Response:
    """For the team itself and the organizers."""
    key = fact_sheets.pdf_key(db, me, challenge, team_id, track)
    return StoredFile(key, f"team-{team_id}-{track.slug}.pdf")
