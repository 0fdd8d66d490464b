"""Decides who may download what."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.clock import now
from hdrboard_server.errors import Forbidden, NotFound
from hdrboard_server.models import Challenge, Split, User
from hdrboard_server.splits.data import input_parts
from hdrboard_server.teams.service import require_approved_team
from hdrboard_server.visibility import organizes


@dataclass(frozen=True)
class Download:
    path: str
    file_name: str
    name: str
    sha256: str
    size: int


def image_sizes(board: Board) -> dict[str, list[int]]:
    """A board's manifest, which is public once its phase has opened."""
    slug = board.phase.slug
    if not board.phase.has_opened(now()):
        raise Forbidden(f"The phase {slug} has not opened yet.")
    if not board.split.sizes:
        raise NotFound(f"The organizers have not added the data of the phase {slug} yet.")
    return board.split.sizes


def board_downloads(board: Board) -> list[Download]:
    """The frames of the track, for a phase that has opened. Never ground truth or its ratios."""
    names = input_parts(board.track.inputs) if board.phase.has_opened(now()) else []
    return _downloads(board.challenge, board.split, names, board.path)


def training_downloads(challenge: Challenge, split: Split) -> list[Download]:
    path = f"/challenges/{challenge.slug}/splits/{split.slug}"
    return _downloads(challenge, split, list(split.parts) if split.training else [], path)


def all_downloads(challenge: Challenge) -> dict[str, list[Download]]:
    """Every download on offer, under a heading for people."""
    groups = {
        f"Training data: {split.slug}": training_downloads(challenge, split)
        for split in challenge.splits
    }
    for board in boards(challenge):
        groups[f"{board.phase.title}: {board.track.title}"] = board_downloads(board)
    return {heading: downloads for heading, downloads in groups.items() if downloads}


def get_download(
    db: Session, user: User, challenge: Challenge, offered: list[Download], name: str
) -> Download:
    if not organizes(user, challenge):
        require_approved_team(db, user, challenge)
    for download in offered:
        if download.name == name:
            return download
    raise NotFound("There is no such download, or its phase has not opened yet.")


def _downloads(challenge: Challenge, split: Split, names: list[str], path: str) -> list[Download]:
    return [
        Download(
            path=f"/api/v1{path}/downloads/{name}",
            file_name=f"{challenge.slug}-{split.slug}-{name}.zip",
            name=name,
            **split.parts[name],
        )
        for name in names
        if name in split.parts
    ]
