"""Refuses an edit that would lose teams' work, or show their hidden scores in passing."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from hdrboard_server.challenges.definition import (
    ChallengeDefinition,
)
from hdrboard_server.challenges.service import boards
from hdrboard_server.errors import Conflict
from hdrboard_server.models import (
    Challenge,
    FactSheet,
    Submission,
    Visibility,
)
from hdrboard_server.splits.data import SplitData
from hdrboard_server.visibility import scores_are_public


def protect_submissions(
    db: Session,
    challenge: Challenge,
    definition: ChallengeDefinition,
    data: Mapping[str, SplitData],
) -> None:
    def any_with(condition: ColumnElement[bool]) -> bool:
        return db.scalar(select(1).where(condition).limit(1)) is not None

    tracks = {track.slug: track for track in definition.tracks}
    for track in challenge.tracks:
        if track.slug in tracks:
            continue
        if any_with(Submission.track_id == track.id) or any_with(FactSheet.track_id == track.id):
            raise Conflict(f"Teams have submitted to the track {track.slug}, so it must stay.")

    phases = {phase.slug: phase for phase in definition.phases}
    filled = {*data, *(split.slug for split in challenge.splits if split.truth_digest)}
    for board in boards(challenge):
        if not any_with(board.holds(Submission)):
            continue
        phase, edited = board.phase, tracks[board.track.slug]
        if (wanted := phases.get(phase.slug)) is None:
            raise Conflict(f"Teams have submitted to the phase {phase.slug}, so it must stay.")
        if edited.protocol != board.track.protocol:
            raise Conflict(
                f"Teams have submitted to the track {edited.slug}, so its protocol must stay."
            )
        if (split := edited.splits.get(phase.slug, wanted.split)) not in filled:
            raise Conflict(
                f"The phase {phase.slug} has submissions, so add the split {split} and its "
                "files first, and move the phase to it afterwards."
            )
        if wanted.scores is Visibility.PUBLIC and not scores_are_public(phase):
            raise Conflict(
                f"That would show the hidden scores of the phase {phase.slug}. Keep "
                "`scores: hidden`, and publish them in the console when you are ready."
            )
