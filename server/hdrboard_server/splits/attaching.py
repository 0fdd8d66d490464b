"""Gives splits their imported data, and checks that they fit their challenge."""

from collections.abc import Iterator

from hdrboard_scoring.problems import InvalidInput
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.errors import Invalid
from hdrboard_server.models import Challenge, Split
from hdrboard_server.splits.data import INPUT_FRAMES, SplitData
from hdrboard_server.visibility import scores_are_public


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
