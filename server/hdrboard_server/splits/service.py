"""Attaches imported data to splits, and decides who may download what."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy.orm import Session

from hdrboard_scoring.problems import InvalidInput
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.clock import now
from hdrboard_server.errors import Forbidden, Invalid, NotFound
from hdrboard_server.models import Challenge, Split, User
from hdrboard_server.splits.data import INPUT_FRAMES, SplitData, input_parts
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
    if all(getattr(split, key) == data[key] for key in ("truth_digest", "parts", "scenes")):
        return []
    same_truth, first = split.truth_digest == data["truth_digest"], split.truth_digest is None
    split.truth_digest, split.parts = data["truth_digest"], data["parts"]
    split.sizes, split.fingerprints = data["sizes"], data["fingerprints"]
    split.protocol, split.scenes = data["protocol"], data["scenes"]
    verb = "Imported" if first else f"Replaced the {'files' if same_truth else 'ground truth'} of"
    return [f"{verb} the split {split.slug}: {len(split.sizes)} images, {split.truth_digest[:12]}"]


def check_splits(challenge: Challenge) -> None:
    """Refuse splits that would give ground truth away, or leave a track without its inputs."""
    scored = {board.split.slug: board.split for board in boards(challenge)}
    problems = [
        f"The training split {training.slug} holds ground truth of the split {slug}, "
        "which teams could then download. Take those images out of one of them."
        for training in challenge.splits
        if training.training
        for slug, split in scored.items()
        if not set(training.fingerprints).isdisjoint(split.fingerprints)
    ]
    problems += [problem for board in boards(challenge) for problem in _misfits(board)]
    if problems:
        raise Invalid("The splits do not fit the challenge.", list(dict.fromkeys(problems)))


def _misfits(board: Board) -> Iterator[str]:
    split, track = board.split, board.track
    if split.truth_digest is None:
        return
    if split.protocol != track.protocol:
        yield (
            f"The split {split.slug} holds {split.protocol} data, but the track {track.slug} is "
            f"{track.protocol}. Set the track's `protocol`, or give it `splits` of its own."
        )
    elif split.parts.keys() & INPUT_FRAMES:  # else the inputs are hosted elsewhere
        for frame in (frame for frame in track.inputs if frame not in split.parts):
            yield (
                f"The split {split.slug} has no *_{frame}.png files, "
                f"which the track {track.slug} needs."
            )
    try:
        board.rules.scoring.check_size(*min(split.sizes.values(), key=min))
    except InvalidInput as refusal:
        yield f"The track {track.slug} cannot score the split {split.slug}. {refusal}"


def warnings_about(challenge: Challenge) -> list[str]:
    """What works as it is set up, but hardly as the organizers meant."""
    warnings = _exposed_phases(challenge)
    for board in boards(challenge):
        try:
            scoring = board.rules.scoring
        except InvalidInput as refusal:  # a metric's package has been removed
            warnings += refusal.problems
        else:
            if sizes := board.split.sizes.values():
                warnings += scoring.cautions(*min(sizes, key=min))
    return list(dict.fromkeys(warnings))


def _exposed_phases(challenge: Challenge) -> list[str]:
    """A warning for each hidden phase whose scores teams can learn from a public one."""
    public = {
        board.split.truth_digest: board.phase
        for board in boards(challenge)
        if board.split.truth_digest and scores_are_public(board.phase)
    }
    return [
        f"The hidden phase {board.phase.slug} has the same ground truth as the public phase "
        f"{public[digest].slug}, where teams can see their scores on it."
        for board in boards(challenge)
        if (digest := board.split.truth_digest)
        and digest in public
        and not scores_are_public(board.phase)
    ]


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
