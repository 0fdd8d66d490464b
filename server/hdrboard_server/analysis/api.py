from fastapi import APIRouter

from hdrboard_server.analysis import integrity, uncertainty
from hdrboard_server.analysis.integrity import Finding
from hdrboard_server.analysis.uncertainty import Uncertainty
from hdrboard_server.leaderboards.service import build
from hdrboard_server.web.dependencies import BOARD, CHALLENGE, Db, Me, MyBoard, MyChallenge

router = APIRouter(tags=["Organizers"])


@router.get(BOARD + "/statistics")
def get_statistics(db: Db, board: MyBoard, metric: str | None = None) -> Uncertainty:
    """Intervals, paired tests and the stability of ranks, by default for the ranking metric."""
    return uncertainty.estimate(db, board, build(db, board), uncertainty.metric_of(board, metric))


@router.get(CHALLENGE + "/integrity")
def list_findings(db: Db, me: Me, challenge: MyChallenge) -> list[Finding]:
    """Results that two teams share, and scores so high that the ground truth may have leaked."""
    return integrity.findings(db, me, challenge)
