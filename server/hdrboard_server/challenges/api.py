from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from hdrboard_server.challenges import console, service
from hdrboard_server.models import Challenge, EntryRule, Visibility
from hdrboard_server.web.dependencies import CHALLENGE, Db, Me, MyChallenge, TheChallenge, ThisSite

router = APIRouter(tags=["Challenges"])

Definition = Annotated[str, Body(embed=True, description="The YAML, without the splits' paths.")]


class TrackView(BaseModel):
    slug: str
    title: str
    inputs: list[str]
    protocol: str


class PhaseView(BaseModel):
    slug: str
    title: str
    opens: datetime | None
    closes: datetime | None
    grace_minutes: int
    per_day: int | None
    total: int | None
    scores: Visibility
    entry: EntryRule
    published_at: datetime | None


class ChallengeView(BaseModel):
    slug: str
    title: str
    description: str
    terms: str
    approval: bool
    tracks: list[TrackView]
    phases: list[PhaseView]
    open_phases: list[str]
    current_phase: str = Field(description="The last that is open or has been, else the first.")

    @classmethod
    def of(cls, challenge: Challenge) -> Self:
        fields = {name: getattr(challenge, name, None) for name in cls.model_fields}
        fields["current_phase"] = service.current_phase(challenge).slug
        fields["open_phases"] = [phase.slug for phase in service.open_phases(challenge)]
        return cls.model_validate(fields, from_attributes=True)


class AnnouncementView(BaseModel):
    id: int
    title: str
    text: str
    created_at: datetime


@router.get("/challenges")
def list_challenges(db: Db) -> list[ChallengeView]:
    return [ChallengeView.of(challenge) for challenge in service.all_challenges(db)]


@router.get(CHALLENGE)
def get_challenge(challenge: TheChallenge) -> ChallengeView:
    return ChallengeView.of(challenge)


@router.get(CHALLENGE + "/announcements", response_model=list[AnnouncementView])
def list_announcements(db: Db, challenge: TheChallenge) -> object:
    return service.announcements(db, challenge)


@router.post("/challenges", status_code=201, tags=["Organizers"])
def create_challenge(db: Db, me: Me, definition: Definition) -> ChallengeView:
    return ChallengeView.of(console.create(db, me, definition))


@router.get(CHALLENGE + "/definition", tags=["Organizers"])
def get_definition(challenge: MyChallenge) -> dict[str, str]:
    return console.current_text(challenge)


@router.put(CHALLENGE + "/definition", tags=["Organizers"])
def edit_challenge(
    site: ThisSite,
    db: Db,
    me: Me,
    challenge: MyChallenge,
    definition: Definition,
    version: Annotated[str | None, Body()] = None,
) -> ChallengeView:
    """With the `version` that came with the definition, a change made since then gives a 409."""
    console.edit(site, db, me, challenge, definition, version)
    return ChallengeView.of(challenge)
