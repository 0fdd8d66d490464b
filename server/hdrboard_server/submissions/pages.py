from fastapi import Response

from hdrboard_server.clock import now
from hdrboard_server.errors import Refusal, TooMany
from hdrboard_server.leaderboards.service import standing_submission
from hdrboard_server.submissions import service, views
from hdrboard_server.submissions.plot import history_plot
from hdrboard_server.submissions.quota import quota_of
from hdrboard_server.submissions.scoring import board_of
from hdrboard_server.teams.service import team_of
from hdrboard_server.uploads.resumable import unfinished
from hdrboard_server.visibility import organizes
from hdrboard_server.web.dependencies import BOARD, Db, Me, PageNumber, TheBoard, TheSubmission
from hdrboard_server.web.rendering import Render, page_router, redirect

router = page_router()


@router.get(BOARD + "/submissions")
def submit_page(render: Render, db: Db, me: Me, board: TheBoard, page: PageNumber = 1) -> Response:
    team = team_of(db, me, board.challenge)
    if team is None:
        return redirect(f"/challenges/{board.challenge.slug}/team", "You need a team to submit.")
    # Read first: once it shows nothing pending the page stops polling, so the rest must be newer.
    history = views.team_history(db, me, team, board, page)
    obstacle = None
    try:
        service.admit(db, me, board, now())
    except Refusal as refusal:
        obstacle = refusal
    return render(
        "submissions/submit.html",
        challenge=board.challenge,
        board=board,
        obstacle=obstacle and obstacle.detail,
        # A spent quota can come back while the page is open, when a submission proves invalid.
        may_upload=obstacle is None or isinstance(obstacle, TooMany),
        quota=quota_of(db, team, board),
        unfinished=unfinished(db, me, track_id=board.track.id, phase_id=board.phase.id),
        history=history,
        plot=history_plot(history.items, board.rules.main_metric),
        standing=standing_submission(db, me, team, board),
    )


@router.get("/submissions/{submission_id}")
def submission_page(render: Render, db: Db, me: Me, submission: TheSubmission) -> Response:
    board = board_of(submission)
    return render(
        "submissions/submission.html",
        challenge=board.challenge,
        board=board,
        submission=views.view_one(db, me, submission),
        scorings=views.score_history(db, me, submission) if organizes(me, board.challenge) else [],
    )


@router.post("/submissions/{submission_id}/cancel")
def cancel(db: Db, me: Me, submission: TheSubmission) -> Response:
    service.cancel(db, me, submission)
    notice = f"Submission {submission.id} is cancelled, and used no quota."
    return redirect(f"{board_of(submission).path}/submissions", notice)


@router.post("/submissions/{submission_id}/choose")
def choose(db: Db, me: Me, submission: TheSubmission) -> Response:
    service.choose(db, me, submission)
    notice = f"Submission {submission.id} is your choice."
    return redirect(f"{board_of(submission).path}/submissions", notice)
