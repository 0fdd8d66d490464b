from typing import Annotated

from fastapi import APIRouter, Body, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from hdrboard_server.challenges.api import AnnouncementView
from hdrboard_server.models import Status, TeamStatus
from hdrboard_server.organizing import exports, service
from hdrboard_server.paging import Page
from hdrboard_server.submissions import views
from hdrboard_server.submissions.views import ScoreView, SubmissionView
from hdrboard_server.web.dependencies import (
    BOARD,
    CHALLENGE,
    Db,
    Me,
    MyChallenge,
    OrganizedTeam,
    PageNumber,
    RowId,
    TheBoard,
    ThePhase,
    TheSubmission,
    ThisSite,
)
from hdrboard_server.web.downloads import StoredFile

router = APIRouter(tags=["Organizers"])

Text = Annotated[str, Body(embed=True)]


class TeamSummary(BaseModel):
    id: int
    name: str
    status: TeamStatus


@router.get(CHALLENGE + "/teams", response_model=Page[TeamSummary])
def list_teams(
    db: Db, me: Me, challenge: MyChallenge, page: PageNumber = 1, search: str = ""
) -> object:
    return service.list_teams(db, me, challenge, page, search)


@router.post(CHALLENGE + "/teams/{team_id}/approve", status_code=204)
def approve_team(site: ThisSite, db: Db, me: Me, team: OrganizedTeam) -> None:
    """Also reinstates a disqualified team."""
    service.approve(site, db, me, team)


@router.post(CHALLENGE + "/teams/{team_id}/disqualify", status_code=204)
def disqualify_team(site: ThisSite, db: Db, me: Me, team: OrganizedTeam, reason: Text) -> None:
    service.disqualify(site, db, me, team, reason)


@router.post(BOARD + "/teams/{team_id}/grant", status_code=204)
def grant_submissions(
    db: Db, me: Me, team: OrganizedTeam, board: TheBoard, count: Annotated[int, Body(embed=True)]
) -> None:
    """Extra submissions, beyond both the daily and the total limit."""
    service.grant(db, me, team, board, count)


@router.put(BOARD + "/teams/{team_id}/unranked", status_code=204)
def leave_unranked(db: Db, me: Me, team: OrganizedTeam, board: TheBoard, note: Text) -> None:
    """The note is a public footnote. An empty one ranks the entry again."""
    service.set_unranked(db, me, team, board, note)


@router.put(CHALLENGE + "/phases/{phase}/published", status_code=204)
def publish(
    db: Db,
    me: Me,
    challenge: MyChallenge,
    phase: ThePhase,
    published: Annotated[bool, Body(embed=True)],
) -> None:
    service.set_published(db, me, challenge, phase, published)


@router.post(CHALLENGE + "/announcements", status_code=201, response_model=AnnouncementView)
def announce(db: Db, me: Me, challenge: MyChallenge, title: Text, text: Text) -> object:
    return service.announce(db, me, challenge, title, text)


@router.delete(CHALLENGE + "/announcements/{announcement_id}", status_code=204)
def withdraw_announcement(db: Db, me: Me, challenge: MyChallenge, announcement_id: RowId) -> None:
    service.withdraw_announcement(db, me, challenge, announcement_id)


@router.get(CHALLENGE + "/submissions")
def list_all_submissions(
    db: Db, me: Me, challenge: MyChallenge, page: PageNumber = 1, status: Status | None = None
) -> Page[SubmissionView]:
    return views.all_submissions(db, me, challenge, page, status=status)


@router.get("/submissions/{submission_id}/scores")
def list_scorings(db: Db, me: Me, submission: TheSubmission) -> list[ScoreView]:
    """Each time that it was scored, newest first, with exact values for every image."""
    return views.score_history(db, me, submission)


@router.get("/submissions/{submission_id}/archive", response_class=StreamingResponse)
def download_archive(db: Db, me: Me, submission: TheSubmission) -> Response:
    key = service.archive_key(db, me, submission)
    return StoredFile(key, f"submission-{submission.id}.zip")


@router.post("/submissions/{submission_id}/retry", status_code=204)
def score_again(site: ThisSite, db: Db, me: Me, submission: TheSubmission) -> None:
    """For one that failed, was found invalid against the wrong split, or lacks slow metrics."""
    service.retry(site, db, me, submission)


@router.get(CHALLENGE + "/exports/{table}.{format}", response_class=StreamingResponse)
def export(
    site: ThisSite,
    db: Db,
    me: Me,
    challenge: MyChallenge,
    table: exports.Table,
    format: exports.Format,
) -> StreamingResponse:
    """A whole table, hidden scores included."""
    return StreamingResponse(
        exports.export(site, db, me, challenge, table, format),
        media_type="text/csv" if format == "csv" else "application/json",
        headers={
            "content-disposition": f'attachment; filename="{challenge.slug}-{table}.{format}"'
        },
    )
