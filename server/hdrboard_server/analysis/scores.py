"""Reads the per-image scores of a board's entries. Callers decide who may see them."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_scoring.averages import Scores
from hdrboard_server.challenges.service import Board
from hdrboard_server.leaderboards.entries import BoardEntry
from hdrboard_server.leaderboards.service import baseline_runs
from hdrboard_server.models import BaselineRun, Score
from hdrboard_server.submissions.scoring import is_latest_score

MOST_ENTRIES = 500
"""From the top of a board. Every two are compared, so the work grows with the square."""

Images = dict[str, Scores]


def images_of(db: Session, submission_ids: Collection[int]) -> dict[int, Images]:
    """By submission, in the order given."""
    query = select(Score.submission_id, Score.images).where(is_latest_score(list(submission_ids)))
    found = dict(db.execute(query).all())
    return {id: found[id] for id in submission_ids if found.get(id)}


def with_images(
    db: Session, board: Board, entries: Sequence[BoardEntry]
) -> list[tuple[BoardEntry, Images]]:
    """Those of the entries that were scored here."""
    teams = images_of(db, [entry.submission for entry in entries if entry.submission])
    runs = select(BaselineRun.name, BaselineRun.images).where(
        BaselineRun.id.in_([run.id for run in baseline_runs(db, board)])
    )
    baselines = dict(db.execute(runs).all())
    found = (
        (entry, teams.get(entry.submission) if entry.submission else baselines.get(entry.team))
        for entry in entries
        if not entry.reported
    )
    return [(entry, images) for entry, images in found if images]
