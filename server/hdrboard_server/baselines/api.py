from fastapi import APIRouter

from hdrboard_server.baselines import service
from hdrboard_server.baselines.service import BaselineView
from hdrboard_server.web.dependencies import CHALLENGE, Db, Me, MyChallenge, TheTrack, ThisSite

router = APIRouter(tags=["Organizers"])

BASELINE = CHALLENGE + "/tracks/{track}/baselines/{baseline}"


@router.get(CHALLENGE + "/baselines")
def list_baselines(db: Db, me: Me, challenge: MyChallenge) -> list[BaselineView]:
    """The baselines that fit each track, and how the listed ones did in each phase."""
    return service.overview(db, me, challenge)


@router.post(BASELINE, status_code=202)
def run_baseline(
    site: ThisSite, db: Db, me: Me, challenge: MyChallenge, track: TheTrack, baseline: str
) -> None:
    """Adds it to the track's `baselines`. One that is there already runs again."""
    service.add(site, db, me, challenge, track, baseline)


@router.delete(BASELINE, status_code=204)
def remove_baseline(db: Db, me: Me, challenge: MyChallenge, track: TheTrack, baseline: str) -> None:
    service.remove(db, me, challenge, track, baseline)
