"""Named dependencies: the site, a database session, who is asking, and what the path points at."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.security import HTTPBearer
from sqlalchemy.orm import Session

from hdrboard_server.accounts import tokens
from hdrboard_server.challenges import service as challenges
from hdrboard_server.errors import NotAuthenticated
from hdrboard_server.models import Challenge, Phase, Purpose, Split, Submission, Team, Track, User
from hdrboard_server.site import Site
from hdrboard_server.submissions.service import get_submission
from hdrboard_server.teams.service import get_team
from hdrboard_server.visibility import require_organizer
from hdrboard_server.web.turns import MyTurn

SESSION_COOKIE = "hdrboard_session"
CHALLENGE = "/challenges/{challenge}"
BOARD = CHALLENGE + "/tracks/{track}/phases/{phase}"

MAX_ID = 2**31 - 1
RowId = Annotated[int, Path(ge=1, le=MAX_ID)]
PageNumber = Annotated[int, Query(ge=1, le=100_000)]

_bearer = HTTPBearer(auto_error=False, description="An API token from your account page.")


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]


def _session(site: ThisSite, _turn: MyTurn) -> Iterator[Session]:
    with site.session() as db:
        yield db


Db = Annotated[Session, Depends(_session, scope="function")]


async def _client(request: Request) -> str:
    return request.client.host if request.client else ""


ClientAddress = Annotated[str, Depends(_client)]


def identify(request: Request, db: Session) -> User | None:
    """The owner of the request's bearer token or, without one, of its session cookie."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        if user := tokens.owner(db, secret.strip(), Purpose.API):
            return user
        raise NotAuthenticated("This API token is wrong or has been revoked.")
    cookie = request.cookies.get(SESSION_COOKIE)
    return tokens.owner(db, cookie, Purpose.SESSION) if cookie else None


def _viewer(request: Request, db: Db) -> User | None:
    return identify(request, db)


Viewer = Annotated[User | None, Depends(_viewer)]


async def _me(viewer: Viewer, _for_openapi: Annotated[object, Depends(_bearer)]) -> User:
    if viewer is None:
        raise NotAuthenticated("Log in, or send the header Authorization: Bearer YOUR_TOKEN.")
    return viewer


Me = Annotated[User, Depends(_me)]


def _challenge(db: Db, challenge: str) -> Challenge:
    return challenges.get_challenge(db, challenge)


TheChallenge = Annotated[Challenge, Depends(_challenge)]


def _organized(me: Me, found: TheChallenge) -> Challenge:
    require_organizer(me, found)
    return found


MyChallenge = Annotated[Challenge, Depends(_organized)]
"""The challenge in the path, which the caller must organize."""


def _track(found: TheChallenge, track: str) -> Track:
    return challenges.get_part(found.tracks, "track", track)


def _phase(found: TheChallenge, phase: str) -> Phase:
    return challenges.get_part(found.phases, "phase", phase)


def _split(found: TheChallenge, split: str) -> Split:
    return challenges.get_part(found.splits, "split", split)


def _board(found: TheChallenge, track: str, phase: str) -> challenges.Board:
    return challenges.get_board(found, track, phase)


def _organized_board(found: MyChallenge, track: str, phase: str) -> challenges.Board:
    return challenges.get_board(found, track, phase)


def _team(db: Db, found: MyChallenge, team_id: RowId) -> Team:
    return get_team(db, found, team_id)


def _submission(db: Db, me: Me, submission_id: RowId) -> Submission:
    return get_submission(db, me, submission_id)


TheTrack = Annotated[Track, Depends(_track)]
ThePhase = Annotated[Phase, Depends(_phase)]
TheSplit = Annotated[Split, Depends(_split)]
TheBoard = Annotated[challenges.Board, Depends(_board)]
MyBoard = Annotated[challenges.Board, Depends(_organized_board)]
OrganizedTeam = Annotated[Team, Depends(_team)]
TheSubmission = Annotated[Submission, Depends(_submission)]
