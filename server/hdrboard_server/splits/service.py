"""Attaches imported data to splits, and decides who may download what."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.clock import now
from hdrboard_server.errors import Forbidden, Invalid, NotFound
from hdrboard_server.models import Challenge, Phase, Split, User
from hdrboard_server.splits.data import SplitData, input_parts
from hdrboard_server.teams.service import require_approved_team
from hdrboard_server.visibility import organizes, scores_are_public


@dataclass(frozen=True)
class Download:
    path: str
    file_name: str
    name: str
    sha256: str
    size: int


def attach(split: Split, data: SplitData) -> list[str]:
    """Give the split its files, and return a line for the log if that changed anything."""
    if split.truth_digest == data["truth_digest"] and split.parts == data["parts"]:
        return []
    same_truth, first = split.truth_digest == data["truth_digest"], split.truth_digest is None
    split.truth_digest, split.parts = data["truth_digest"], data["parts"]
    split.sizes, split.fingerprints = data["sizes"], data["fingerprints"]
    verb = "Imported" if first else f"Replaced the {'files' if same_truth else 'ground truth'} of"
    return [f"{verb} the split {split.slug}: {len(split.sizes)} images, {split.truth_digest[:12]}"]


def check_splits(challenge: Challenge) -> None:
    """Refuse splits that would give ground truth away, or leave a track without its inputs."""
    scored = {phase.split.slug: phase.split for phase in challenge.phases}
    problems = [
        f"The training split {training.slug} holds ground truth of the split {slug}, "
        "which teams could then download. Take those images out of one of them."
        for training in challenge.splits
        if training.training
        for slug, split in scored.items()
        if not set(training.fingerprints).isdisjoint(split.fingerprints)
    ]
    problems += [
        f"The split {split.slug} has no *_{frame}.png files, which the track {track.slug} needs."
        for split in scored.values()
        if split.parts.keys() & THREE_FRAMES  # else the inputs are hosted elsewhere
        for track in challenge.tracks
        for frame in track.inputs
        if frame not in split.parts
    ]
    if problems:
        raise Invalid("The splits do not fit the challenge.", problems)


def exposed_phases(challenge: Challenge) -> list[str]:
    """A warning for each hidden phase whose scores teams can learn from a public one."""
    return [
        f"The hidden phase {hidden.slug} has the same ground truth as the public phase "
        f"{public.slug}, where teams can see their scores on it."
        for hidden in challenge.phases
        for public in challenge.phases
        if scores_are_public(public) and not scores_are_public(hidden)
        if hidden.split.truth_digest and hidden.split.truth_digest == public.split.truth_digest
    ]


def image_sizes(phase: Phase) -> dict[str, list[int]]:
    """A phase's manifest, which is public once the phase has opened."""
    if not phase.has_opened(now()):
        raise Forbidden(f"The phase {phase.slug} has not opened yet.")
    if not phase.split.sizes:
        raise NotFound(f"The organizers have not added the data of the phase {phase.slug} yet.")
    return phase.split.sizes


def board_downloads(board: Board) -> list[Download]:
    """The frames of the track, for a phase that has opened. Never ground truth or its ratios."""
    names = input_parts(board.track.inputs) if board.phase.has_opened(now()) else []
    return _downloads(board.challenge, board.phase.split, names, board.path)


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
