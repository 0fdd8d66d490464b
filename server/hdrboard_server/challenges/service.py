"""Finding challenges and the things in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, selectinload

from hdrboard_scoring.catalog import Metric
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.clock import now
from hdrboard_server.errors import NotFound
from hdrboard_server.models import Announcement, Challenge, Entry, Phase, Split, Submission, Track

Part = TypeVar("Part", Track, Phase, Split)


@dataclass(frozen=True)
class Board:
    """One track in one phase: what quotas and leaderboards belong to."""

    challenge: Challenge
    track: Track
    phase: Phase

    @property
    def path(self) -> str:
        return (
            f"/challenges/{self.challenge.slug}/tracks/{self.track.slug}/phases/{self.phase.slug}"
        )

    @property
    def split(self) -> Split:
        if slug := self.track.splits.get(self.phase.slug):
            return get_part(self.challenge.splits, "split", slug)
        return self.phase.split

    @property
    def rules(self) -> Rules:
        return Rules.of(self.track)

    def holds(self, table: type[Submission | Entry]) -> ColumnElement[bool]:
        """The condition that a row belongs to this board."""
        return (table.phase_id == self.phase.id) & (table.track_id == self.track.id)

    @property
    def title(self) -> str:
        return f"{self.track.title}, {self.phase.title}"

    @property
    def name(self) -> str:
        return f"{self.track.slug}/{self.phase.slug}"


def all_challenges(db: Session) -> list[Challenge]:
    parts = map(selectinload, (Challenge.tracks, Challenge.phases))
    return list(db.scalars(select(Challenge).options(*parts).order_by(Challenge.id.desc())))


def find_challenge(db: Session, slug: str) -> Challenge | None:
    return db.scalar(select(Challenge).filter_by(slug=slug))


def get_challenge(db: Session, slug: str) -> Challenge:
    if challenge := find_challenge(db, slug):
        return challenge
    raise NotFound(f"There is no challenge “{slug}”.")


def get_part(parts: Iterable[Part], kind: str, slug: str) -> Part:
    by_slug = {part.slug: part for part in parts}
    if slug not in by_slug:
        raise NotFound(f"There is no {kind} “{slug}”. This challenge has {', '.join(by_slug)}.")
    return by_slug[slug]


def get_board(challenge: Challenge, track: str, phase: str) -> Board:
    return Board(
        challenge,
        get_part(challenge.tracks, "track", track),
        get_part(challenge.phases, "phase", phase),
    )


def boards(challenge: Challenge) -> list[Board]:
    return [
        Board(challenge, track, phase) for phase in challenge.phases for track in challenge.tracks
    ]


def all_metrics(challenge: Challenge) -> list[Metric]:
    metrics = (metric for track in challenge.tracks for metric in Rules.of(track).metrics)
    return list(dict.fromkeys(metrics))


def open_phases(challenge: Challenge) -> list[Phase]:
    at = now()
    return [
        phase for phase in challenge.phases if phase.has_opened(at) and not phase.has_closed(at)
    ]


def current_phase(challenge: Challenge) -> Phase:
    """The last open phase, else the last that has opened, else the first."""
    opened = [phase for phase in challenge.phases if phase.has_opened(now())]
    return (open_phases(challenge) or opened or challenge.phases[:1])[-1]


def announcements(db: Session, challenge: Challenge) -> list[Announcement]:
    query = select(Announcement).filter_by(challenge_id=challenge.id)
    return list(db.scalars(query.order_by(Announcement.id.desc())))
