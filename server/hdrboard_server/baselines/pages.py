from fastapi import Response

from hdrboard_server.baselines import service
from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import GPU_QUEUE
from hdrboard_server.models import PENDING, Challenge
from hdrboard_server.web.dependencies import CHALLENGE, Db, Me, MyChallenge, TheTrack, ThisSite
from hdrboard_server.web.rendering import Render, page_router, redirect

router = page_router(CHALLENGE + "/console/baselines")


@router.get("")
def baselines_page(
    render: Render, site: ThisSite, db: Db, me: Me, challenge: MyChallenge
) -> Response:
    baselines = service.overview(db, me, challenge)
    return render(
        "console/baselines.html",
        challenge=challenge,
        baselines=baselines,
        busy=any(run.status in PENDING for baseline in baselines for run in baseline.runs),
        has_worker=GPU_QUEUE in monitoring.served_queues(db, site.settings.lease),
    )


@router.post("/{track}/{baseline}/run")
def run(
    site: ThisSite, db: Db, me: Me, challenge: MyChallenge, track: TheTrack, baseline: str
) -> Response:
    service.add(site, db, me, challenge, track, baseline)
    return _back_to(challenge, f"{baseline} is on the track’s list.")


@router.post("/{track}/{baseline}/remove")
def remove(db: Db, me: Me, challenge: MyChallenge, track: TheTrack, baseline: str) -> Response:
    service.remove(db, me, challenge, track, baseline)
    return _back_to(challenge, f"{baseline} is off the track’s boards.")


def _back_to(challenge: Challenge, notice: str) -> Response:
    return redirect(f"/challenges/{challenge.slug}/console/baselines", notice)
