"""What the viewer may show on a board. A source is a submission's id, or a baseline's name."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_scoring.viewer.contents import TRUTH, Shown
from hdrboard_server.analysis.scores import images_of
from hdrboard_server.challenges.service import Board
from hdrboard_server.errors import Invalid, NotFound
from hdrboard_server.leaderboards.service import baseline_runs, build
from hdrboard_server.models import BaselineRun, Status, Submission, Team, User
from hdrboard_server.splits.data import part_key
from hdrboard_server.submissions.service import require_archive
from hdrboard_server.visibility import require_organizer

MOST_SHOWN = 5

_SHOWN_AT_FIRST, _OFFERED = 3, 30


@dataclass(frozen=True)
class Source:
    """Where one panel's pictures are stored."""

    truth_digest: str
    results_key: str | None = None
    input_key: str | None = None
    input_name: str = ""


def choose(
    db: Session, viewer: User, board: Board, wanted: Sequence[str]
) -> tuple[dict[str, str], list[Shown]]:
    """The names of the entries on offer by source, and those to show: by default, the leaders."""
    require_organizer(viewer, board.challenge)
    if len(wanted := list(dict.fromkeys(wanted))) > MOST_SHOWN:
        raise Invalid(f"The viewer shows {MOST_SHOWN} entries at most.")
    entries = [entry for entry in build(db, board).entries if not entry.reported]
    offered = {
        str(entry.submission or entry.team): entry.team
        for place, entry in enumerate(entries)
        if place < _OFFERED or entry.reference
    }
    found = {
        source: _find(db, board, source) for source in wanted or list(offered)[:_SHOWN_AT_FIRST]
    }
    images = images_of(db, [each.id for each in found.values() if isinstance(each, Submission)])
    shown = [
        Shown(source, offered.get(source, f"{each.team.name} #{each.id}"), images.get(each.id, {}))
        if isinstance(each, Submission)
        else Shown(source, each.name, each.images)
        for source, each in found.items()
    ]
    return offered | {each.source: each.name for each in shown}, shown


def input_names(board: Board) -> list[str]:
    return [name for name in board.track.inputs if name in board.split.parts]


def locate(db: Session, viewer: User, board: Board, source: str, image: str) -> Source:
    require_organizer(viewer, board.challenge)
    split = board.split
    if split.truth_digest is None or image not in split.sizes:
        raise NotFound("This board's split has no such image.")
    if source == TRUTH:
        return Source(split.truth_digest)
    if source in input_names(board):
        return Source(
            split.truth_digest, input_key=part_key(split.parts[source]["sha256"]), input_name=source
        )
    if isinstance(found := _find(db, board, source), Submission):
        require_archive(found)
    return Source(split.truth_digest, results_key=found.archive_key)


def _find(db: Session, board: Board, source: str) -> Submission | BaselineRun:
    """Only what has been scored, and so has passed the sandbox, on this very ground truth."""
    found: Submission | BaselineRun | None
    if source.isascii() and source.isdecimal() and len(source) < 10:
        scored = select(Submission).filter_by(
            id=int(source), status=Status.SCORED, truth_digest=board.split.truth_digest
        )
        found = db.scalar(scored.join(Team).where(Team.challenge_id == board.challenge.id))
    else:
        found = next((run for run in baseline_runs(db, board) if run.name == source), None)
    if found is None:
        raise NotFound("No such entry has been scored on this board's ground truth.")
    return found
