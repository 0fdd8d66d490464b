"""Signs of copied results and of leaked ground truth. They are shown, and never acted on."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from hdrboard_scoring import sketches
from hdrboard_scoring.protocols import PROTOCOLS
from hdrboard_server.analysis.scores import images_of
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.leaderboards.service import baseline_runs, standing_submissions
from hdrboard_server.models import Challenge, Score, Status, Submission, Team, User
from hdrboard_server.submissions.scoring import is_latest_score
from hdrboard_server.visibility import require_organizer

NEWEST = 2000
"""Of each board's submissions, besides its entries. Every two on a split are compared."""

_NEAR = 0.15
_LEAD, _FEWEST_RIVALS = 2, 3
_ROWS_AT_ONCE = 500

Scored = Row[*tuple[Any, ...]]


class Suspect(BaseModel):
    submission: int
    team: str
    track: str
    phase: str


class Finding(BaseModel):
    kind: Literal["identical", "near-identical", "too good"]
    detail: str
    submissions: list[Suspect]


def findings(db: Session, viewer: User, challenge: Challenge) -> list[Finding]:
    require_organizer(viewer, challenge)
    found: list[Finding] = []
    by_truth: dict[str | None, list[tuple[Board, Scored]]] = {}
    for board in boards(challenge):
        standing = set(db.scalars(standing_submissions(board, board.phase.entry)))
        rows = _scored(db, board, standing)
        found += _too_good(db, board, rows, standing)
        by_truth.setdefault(board.split.truth_digest, []).extend((board, row) for row in rows)
    for rivals in by_truth.values():
        found += _copies(db, sorted(rivals, key=lambda each: each[1].id))
    return found


def _scored(db: Session, board: Board, standing: set[int]) -> Sequence[Scored]:
    scored = select(Submission.id).where(
        board.holds(Submission), Submission.status == Status.SCORED
    )
    ids = standing.union(db.scalars(scored.order_by(Submission.id.desc()).limit(NEWEST)))
    query = select(Submission.id, Team.name, Submission.means, Score.sketch).join(Team).join(Score)
    return db.execute(query.where(is_latest_score(list(ids))).order_by(Submission.id)).all()


def _too_good(
    db: Session, board: Board, rows: Sequence[Scored], standing: set[int]
) -> Iterator[Finding]:
    """One finding for a team at most."""
    images, details = images_of(db, standing), dict(_far_ahead(rows))
    metrics = board.rules.metrics
    for row in rows:
        by_image = ((f"On {id}", each) for id, each in images.get(row.id, {}).items())
        for where, scores in chain([("On average", row.means)], by_image):
            if metric := next((each for each in metrics if each.is_too_good(scores)), None):
                details[row.id] = (
                    f"{where}, its {metric.label} is {metric.with_unit(scores[metric.name])}."
                )
                break
    for row in {row.name: row for row in rows if row.id in details}.values():
        detail = f"{details[row.id]} The ground truth may have leaked."
        yield Finding(kind="too good", detail=detail, submissions=[_suspect(board, row)])


def _far_ahead(rows: Sequence[Scored]) -> Iterator[tuple[int, str]]:
    if not (rows := [row for row in rows if row.sketch]):
        return
    errors = sketches.errors(sketches.unpack(row.sketch for row in rows))
    leader = rows[errors.argmin()]
    rivals = [number for number, row in enumerate(rows) if row.name != leader.name]
    if (
        len({rows[number].name for number in rivals}) >= _FEWEST_RIVALS
        and (share := errors.min() / max(errors[rivals].min(), 1e-7)) * _LEAD < 1
    ):
        yield leader.id, f"Its error is only {share:.0%} of the next best team's."


def _copies(db: Session, rivals: list[tuple[Board, Scored]]) -> list[Finding]:
    """Each submission is held against earlier ones. Two teams get one finding, their closest."""
    closest: dict[frozenset[str], tuple[float, int, int]] = {}
    for distance, earlier, later in sorted(
        [*_identical(rivals), *_near([row for _, row in rivals])]
    ):
        teams = frozenset(rivals[number][1].name for number in (earlier, later))
        closest.setdefault(teams, (distance, earlier, later))
    baselines = {
        (board.name, run.name): run.means or {}
        for board in {board.name: board for board, _ in rivals}.values()
        for run in baseline_runs(db, board)
    }
    found = []
    for distance, earlier, later in closest.values():
        board, row = rivals[earlier]
        metric = board.rules.main_metric
        detail = (
            "Their scores are equal to the last digit."
            if distance < 0
            else f"They differ by only {distance:.0%} of their error."
        )
        for (place, name), means in baselines.items():
            if place == board.name and metric.rounded(means.get(metric.name, 0)) == metric.rounded(
                row.means.get(metric.name, 1)
            ):
                detail += f" The baseline {name} scores the same, so both may have run it."
        found.append(
            Finding(
                kind="identical" if distance < 0 else "near-identical",
                detail=detail,
                submissions=[_suspect(*rivals[earlier]), _suspect(*rivals[later])],
            )
        )
    return found


def _identical(rivals: list[tuple[Board, Scored]]) -> Iterator[tuple[float, int, int]]:
    """With a distance of -1. Packing the same pixels anew changes no digit of a score."""
    first: dict[object, int] = {}
    for later, (board, row) in enumerate(rivals):
        earlier = first.setdefault(row.means.get(PROTOCOLS[board.track.protocol].core[0]), later)
        if rivals[earlier][1].name != row.name:
            yield -1, earlier, later


def _near(rows: list[Scored]) -> Iterator[tuple[float, int, int]]:
    numbers = [number for number, row in enumerate(rows) if row.sketch]
    known = sketches.unpack(rows[number].sketch for number in numbers)
    for start in range(0, len(known), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        for place, distances in enumerate(
            sketches.distances(known[start:stop], known[:stop]), start
        ):
            team = rows[numbers[place]].name
            close = (distances[:place] < _NEAR).nonzero()[0]
            for other in islice((each for each in close if rows[numbers[each]].name != team), 1):
                yield float(distances[other]), numbers[other], numbers[place]


def _suspect(board: Board, row: Scored) -> Suspect:
    return Suspect(submission=row.id, team=row.name, track=board.track.slug, phase=board.phase.slug)
