"""The organizer's console."""

from typing import Annotated

from fastapi import Form, Query, Response

from hdrboard_server.accounts.service import get_user
from hdrboard_server.challenges.service import announcements
from hdrboard_server.errors import Refusal
from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import CPU_QUEUE
from hdrboard_server.models import Status, Team
from hdrboard_server.organizing import audit, exports, overview, service
from hdrboard_server.splits.attaching import warnings_about
from hdrboard_server.submissions import views
from hdrboard_server.teams import fact_sheets
from hdrboard_server.viewer.api import warm_up
from hdrboard_server.web.dependencies import (
    CHALLENGE,
    MAX_ID,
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
from hdrboard_server.web.forms import Checkbox, Text
from hdrboard_server.web.rendering import Render, page_router, redirect

router = page_router()

CONSOLE = CHALLENGE + "/console"
TEAM = CONSOLE + "/teams/{team_id}"
TEAM_ON_BOARD = TEAM + "/tracks/{track}/phases/{phase}"


@router.get(CONSOLE)
def status_page(render: Render, site: ThisSite, db: Db, challenge: MyChallenge) -> Response:
    warm_up()
    jobs, queue_length = monitoring.active_jobs(db, challenge)
    return render(
        "console/status.html",
        challenge=challenge,
        teams=overview.team_counts(db, challenge),
        submissions=overview.submission_counts(db, challenge),
        jobs=jobs,
        queue_length=queue_length,
        unmeasured=monitoring.failed_measurements(db, challenge),
        workers=monitoring.workers(db, site.settings.lease),
        is_scoring=CPU_QUEUE in monitoring.served_queues(db, site.settings.lease),
        warnings=warnings_about(challenge),
        tables=exports.TABLES,
    )


@router.post(CONSOLE + "/phases/{phase}/published")
def publish(
    db: Db, me: Me, challenge: MyChallenge, phase: ThePhase, published: Checkbox
) -> Response:
    service.set_published(db, me, challenge, phase, published)
    notice = "The scores are published." if published else "The scores are hidden again."
    return redirect(f"/challenges/{challenge.slug}/console", notice)


@router.get(CONSOLE + "/teams")
def teams_page(
    render: Render, db: Db, me: Me, challenge: MyChallenge, page: PageNumber = 1, search: str = ""
) -> Response:
    teams = service.list_teams(db, me, challenge, page, search)
    sheets = fact_sheets.of_teams(db, teams.items)
    return render(
        "console/teams.html", challenge=challenge, teams=teams, sheets=sheets, search=search
    )


@router.get(TEAM)
def team_page(render: Render, db: Db, team: OrganizedTeam) -> Response:
    return render(
        "console/team.html",
        challenge=team.challenge,
        team=team,
        entries=overview.entries_of(db, team),
        sheets=fact_sheets.of_teams(db, [team]),
    )


@router.post(TEAM + "/approve")
def approve(site: ThisSite, db: Db, me: Me, team: OrganizedTeam) -> Response:
    service.approve(site, db, me, team)
    return redirect(f"/challenges/{team.challenge.slug}/console/teams", f"{team.name} is approved.")


@router.post(TEAM + "/disqualify")
def disqualify(site: ThisSite, db: Db, me: Me, team: OrganizedTeam, reason: Text) -> Response:
    service.disqualify(site, db, me, team, reason)
    return _back_to(team, "The team is disqualified.")


@router.post(TEAM_ON_BOARD + "/grant")
def grant(
    db: Db, me: Me, team: OrganizedTeam, board: TheBoard, count: Annotated[int, Form()]
) -> Response:
    service.grant(db, me, team, board, count)
    return _back_to(team, "The submissions are granted.")


@router.post(TEAM_ON_BOARD + "/unranked")
def set_unranked(db: Db, me: Me, team: OrganizedTeam, board: TheBoard, note: Text) -> Response:
    service.set_unranked(db, me, team, board, note)
    return _back_to(team, "The entry is unranked." if note.strip() else "The entry is ranked.")


@router.post(TEAM + "/reset-link")
def make_reset_link(render: Render, db: Db, me: Me, team: OrganizedTeam, name: Text) -> Response:
    path = service.make_reset_path(db, me, team.challenge, get_user(db, name))
    return render("console/reset_link.html", challenge=team.challenge, name=name, path=path)


@router.get(CONSOLE + "/submissions")
def submissions_page(
    render: Render,
    db: Db,
    me: Me,
    challenge: MyChallenge,
    page: PageNumber = 1,
    status: Status | None = None,
    team: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None,
) -> Response:
    found = views.all_submissions(db, me, challenge, page, status=status, team_id=team)
    return render(
        "console/submissions.html",
        challenge=challenge,
        submissions=found,
        status=status,
        statuses=Status,
    )


@router.post("/submissions/{submission_id}/retry")
def retry(site: ThisSite, db: Db, me: Me, submission: TheSubmission) -> Response:
    service.retry(site, db, me, submission)
    return redirect(f"/submissions/{submission.id}", "The submission is queued again.")


@router.get(CONSOLE + "/announcements")
def announcements_page(render: Render, db: Db, challenge: MyChallenge) -> Response:
    return render(
        "console/announcements.html",
        challenge=challenge,
        announcements=announcements(db, challenge),
    )


@router.post(CONSOLE + "/announcements")
def announce(
    render: Render, db: Db, me: Me, challenge: MyChallenge, title: Text, text: Text
) -> Response:
    try:
        service.announce(db, me, challenge, title, text)
    except Refusal as refusal:
        return announcements_page(render.refusing(refusal, title=title, text=text), db, challenge)
    return redirect(render.request.url.path, "The announcement is posted.")


@router.post(CONSOLE + "/announcements/{announcement_id}/withdraw")
def withdraw(db: Db, me: Me, challenge: MyChallenge, announcement_id: RowId) -> Response:
    service.withdraw_announcement(db, me, challenge, announcement_id)
    return redirect(f"/challenges/{challenge.slug}/console/announcements", "It is withdrawn.")


@router.get(CONSOLE + "/audit")
def audit_page(
    render: Render, db: Db, me: Me, challenge: MyChallenge, page: PageNumber = 1
) -> Response:
    return render(
        "console/audit.html", challenge=challenge, events=audit.events(db, me, challenge, page)
    )


def _back_to(team: Team, notice: str) -> Response:
    return redirect(f"/challenges/{team.challenge.slug}/console/teams/{team.id}", notice)
