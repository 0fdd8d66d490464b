from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_server.clock import now
from hdrboard_server.splits import service
from hdrboard_server.splits.data import part_key
from hdrboard_server.splits.service import Download
from hdrboard_server.submissions.scoring import other_phases
from hdrboard_server.web.dependencies import (
    BOARD,
    CHALLENGE,
    Db,
    Me,
    TheBoard,
    TheChallenge,
    TheSplit,
    ThisSite,
)
from hdrboard_server.web.downloads import StoredFile

router = APIRouter(tags=["Data"])


class Manifest(BaseModel):
    protocol: str
    images: dict[str, list[int]] = Field(description="Height and width by image id.")
    other_phases: dict[str, list[str]] = Field(description="The ids of other opened phases.")
    max_archive_size: int
    needed_figures: list[str] = Field(description="Of the readme, for an entry to be ranked.")


@router.get(BOARD + "/manifest")
def get_manifest(site: ThisSite, board: TheBoard) -> Manifest:
    """What a valid submission holds. Public once the phase has opened."""
    opened = {phase.slug for phase in board.challenge.phases if phase.has_opened(now())}
    others = other_phases(board)
    return Manifest(
        protocol=board.track.protocol,
        images=service.image_sizes(board),
        other_phases={slug: ids for slug, ids in others.items() if slug in opened},
        max_archive_size=site.settings.max_archive_size,
        needed_figures=[each.name for each in board.rules.deciding if each.name in SELF_REPORTED],
    )


@router.get(BOARD + "/downloads")
def list_inputs(board: TheBoard) -> list[Download]:
    """A zip for each frame that the track allows, once the phase has opened."""
    return service.board_downloads(board)


@router.get(BOARD + "/downloads/{name}", response_class=StreamingResponse)
def download_inputs(db: Db, me: Me, board: TheBoard, name: str) -> Response:
    """For approved teams. A `Range` header resumes."""
    offered = service.board_downloads(board)
    return _send(service.get_download(db, me, board.challenge, offered, name))


@router.get(CHALLENGE + "/training-data")
def list_training_data(challenge: TheChallenge) -> list[Download]:
    return [
        each for split in challenge.splits for each in service.training_downloads(challenge, split)
    ]


@router.get(CHALLENGE + "/splits/{split}/downloads/{name}", response_class=StreamingResponse)
def download_training_data(
    db: Db, me: Me, challenge: TheChallenge, split: TheSplit, name: str
) -> Response:
    """For approved teams, and only of a split that is marked as training data."""
    offered = service.training_downloads(challenge, split)
    return _send(service.get_download(db, me, challenge, offered, name))


def _send(download: Download) -> Response:
    return StoredFile(part_key(download.sha256), download.file_name)
