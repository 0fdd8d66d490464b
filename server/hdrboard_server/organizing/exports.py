"""Everything about a challenge as flat tables, hidden scores included, for its organizers."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from hdrboard_scoring.readme import Readme
from hdrboard_server.challenges.service import all_metrics, boards
from hdrboard_server.database import take_time
from hdrboard_server.leaderboards.service import build
from hdrboard_server.models import (
    AuditEvent,
    Challenge,
    FactSheet,
    Score,
    Submission,
    Team,
    Track,
    User,
)
from hdrboard_server.organizing import audit
from hdrboard_server.organizing.tabular import Row, as_csv, as_json
from hdrboard_server.site import Site
from hdrboard_server.teams.fact_sheets import Facts

Table = Literal["leaderboards", "submissions", "scores", "teams", "fact-sheets", "audit"]
Format = Literal["csv", "json"]

_STREAMED = {"yield_per": 500}


def export(
    site: Site, db: Session, actor: User, challenge: Challenge, table: Table, format: Format
) -> Iterator[str]:
    """Check and log now; the rows are read as the text is consumed."""
    audit.record_reading(db, actor, challenge, f"Exported {table}.{format}")

    def rows() -> Iterator[Row]:
        with site.session() as reader:
            take_time(reader.connection())  # the rows are read at the pace of the download
            yield from TABLES[table](reader, reader.get_one(Challenge, challenge.id))

    return as_csv(rows()) if format == "csv" else as_json(rows())


def _leaderboards(db: Session, challenge: Challenge) -> Iterator[Row]:
    metrics = _metric_names(challenge)
    for board in boards(challenge):
        for entry in build(db, board).entries:
            yield {
                "track": board.track.slug,
                "phase": board.phase.slug,
                **entry.model_dump(include={"rank", "team", "user"}),
                **_metrics(metrics, entry.scores),
                **{f"{metric}_rank": entry.ranks.get(metric) for metric in metrics},
                **asdict(entry.readme),
                **entry.model_dump(
                    include={"gpu", "ensemble", "note", "submission", "submitted_at"}
                ),
                "reference": entry.reference,
                "reported": entry.reported,
            }


def _submissions(db: Session, challenge: Challenge) -> Iterator[Row]:
    query = (
        select(Submission, Team.name, User.name)
        .join(Submission.team)
        .join(Submission.user)
        .where(Team.challenge_id == challenge.id)
    )
    metrics = _metric_names(challenge)
    tracks = {track.id: track.slug for track in challenge.tracks}
    phases = {phase.id: phase.slug for phase in challenge.phases}
    for submission, team, user in db.execute(
        query.order_by(Submission.id), execution_options=_STREAMED
    ):
        yield {
            "id": submission.id,
            "track": tracks[submission.track_id],
            "phase": phases[submission.phase_id],
            "team": team,
            "user": user,
            "submitted_at": submission.created_at,
            "status": submission.status,
            **_metrics(metrics, submission.means or {}),
            **vars(Readme(**submission.readme)),
            "problems": "\n".join(submission.problems),
            "file_name": submission.file_name,
            "size": submission.archive_size,
            "sha256": submission.archive_sha256,
            "truth_digest": submission.truth_digest,
        }


def _scores(db: Session, challenge: Challenge) -> Iterator[Row]:
    query = select(Score).join(Submission).join(Team).where(Team.challenge_id == challenge.id)
    metrics = _metric_names(challenge)
    for score in db.scalars(query.order_by(Score.id), execution_options=_STREAMED):
        for image, values in score.images.items():
            yield {
                "submission": score.submission_id,
                "image": image,
                **_metrics(metrics, values),
                "truth_digest": score.truth_digest,
                "scorer_version": score.scorer_version,
                "scored_at": score.created_at,
            }


def _teams(db: Session, challenge: Challenge) -> Iterator[Row]:
    query = select(Team).filter_by(challenge_id=challenge.id).options(selectinload(Team.members))
    for team in db.scalars(query.order_by(Team.id)):
        yield {
            "id": team.id,
            "team": team.name,
            "status": team.status,
            "reason": team.status_reason,
            "members": ", ".join(member.user.name for member in team.members),
            "emails": ", ".join(member.user.email for member in team.members),
            "created_at": team.created_at,
        }


def _fact_sheets(db: Session, challenge: Challenge) -> Iterator[Row]:
    query = (
        select(FactSheet, Team.name, Track.slug)
        .join(Team, Team.id == FactSheet.team_id)
        .join(Track, Track.id == FactSheet.track_id)
        .where(Team.challenge_id == challenge.id)
    )
    for sheet, team, track in db.execute(query.order_by(Team.id, Track.position)):
        yield {
            "team": team,
            "track": track,
            **{field: getattr(sheet, field) for field in Facts.model_fields},
            "has_pdf": sheet.pdf_key is not None,
            "updated_at": sheet.updated_at,
        }


def _audit(db: Session, challenge: Challenge) -> Iterator[Row]:
    for event in db.scalars(
        select(AuditEvent).filter_by(challenge_id=challenge.id).order_by(AuditEvent.id)
    ):
        yield {
            "at": event.created_at,
            "by": event.user and event.user.name,
            "action": event.summary,
        }


def _metric_names(challenge: Challenge) -> list[str]:
    """Of all tracks, since a table has one set of columns."""
    return [metric.name for metric in all_metrics(challenge)]


def _metrics(names: list[str], values: dict[str, float]) -> Row:
    return {name: values.get(name) for name in names}


TABLES: dict[Table, Callable[[Session, Challenge], Iterator[Row]]] = {
    "leaderboards": _leaderboards,
    "submissions": _submissions,
    "scores": _scores,
    "teams": _teams,
    "fact-sheets": _fact_sheets,
    "audit": _audit,
}
