from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import JSON, Column, ForeignKey, Table, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hdrboard_scoring.catalog import NTIRE_HDR
from hdrboard_server.models.accounts import User
from hdrboard_server.models.base import Base, Created, Id, OffsetTime

organizers = Table(
    "organizers",
    Base.metadata,
    Column("challenge_id", ForeignKey("challenges.id"), primary_key=True),
    Column("user_id", ForeignKey("users.id"), primary_key=True),
)


class Challenge(Base):
    __tablename__ = "challenges"

    id: Mapped[Id]
    slug: Mapped[str] = mapped_column(unique=True)
    revision: Mapped[int] = mapped_column(default=0)
    """Rises with every change that could show on a leaderboard."""
    title: Mapped[str]
    description: Mapped[str]
    terms: Mapped[str]
    pages: Mapped[list[dict[str, str]]] = mapped_column(JSON)
    reported: Mapped[list[dict[str, Any]]] = mapped_column(JSON, server_default="[]")
    """Published results that boards list."""
    approval: Mapped[bool]
    team_size: Mapped[int]
    created_at: Mapped[Created]

    organizers: Mapped[list[User]] = relationship(secondary=organizers, order_by=User.name_identity)
    splits: Mapped[list["Split"]] = relationship(
        order_by="Split.slug", cascade="all, delete-orphan"
    )
    tracks: Mapped[list["Track"]] = relationship(
        order_by="Track.position", cascade="all, delete-orphan"
    )
    phases: Mapped[list["Phase"]] = relationship(
        order_by="Phase.position", cascade="all, delete-orphan"
    )


class Split(Base):
    __tablename__ = "splits"
    __table_args__ = (UniqueConstraint("challenge_id", "slug"),)

    id: Mapped[Id]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    slug: Mapped[str]
    training: Mapped[bool]
    protocol: Mapped[str] = mapped_column(server_default=NTIRE_HDR)
    truth_digest: Mapped[str | None]
    """None until the split's files are imported."""
    sizes: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    """Height and width by image id."""
    scenes: Mapped[dict[str, Any]] = mapped_column(server_default="{}", deferred=True)
    """The scene or sequence by image id, if the split names them."""
    fingerprints: Mapped[list[str]] = mapped_column(default=list, deferred=True)
    """A digest of each ground-truth image."""
    parts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The digest and size of a zip for each kind of file: a frame, exposures or gt."""


class Track(Base):
    __tablename__ = "tracks"
    __table_args__ = (UniqueConstraint("challenge_id", "slug"),)

    id: Mapped[Id]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    position: Mapped[int]
    slug: Mapped[str]
    title: Mapped[str]
    inputs: Mapped[list[str]]
    baselines: Mapped[list[str]] = mapped_column(server_default="[]")
    # As its definition gives them. `challenges.rules` fills in what is None.
    protocol: Mapped[str] = mapped_column(server_default=NTIRE_HDR)
    metrics: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    crop: Mapped[int | None]
    peak_luminance: Mapped[float | None]
    rank_by: Mapped[str | None]
    limits: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    splits: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """By a phase's slug, that of the split which this track takes in place of the phase's."""


class Visibility(StrEnum):
    PUBLIC = auto()
    HIDDEN = auto()


class EntryRule(StrEnum):
    """Which of a team's submissions stands on the board."""

    BEST = auto()
    LATEST = auto()
    CHOSEN = auto()


class Phase(Base):
    __tablename__ = "phases"
    __table_args__ = (UniqueConstraint("challenge_id", "slug"),)

    id: Mapped[Id]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id"))
    position: Mapped[int]
    slug: Mapped[str]
    title: Mapped[str]
    opens: Mapped[datetime | None] = mapped_column(OffsetTime)
    closes: Mapped[datetime | None] = mapped_column(OffsetTime)
    grace_minutes: Mapped[int]
    per_day: Mapped[int | None]
    total: Mapped[int | None]
    free_attempts_per_day: Mapped[int]
    scores: Mapped[Visibility]
    entry: Mapped[EntryRule]
    published_at: Mapped[datetime | None]

    split: Mapped[Split] = relationship()

    def has_opened(self, at: datetime) -> bool:
        return self.opens is None or self.opens <= at

    def has_closed(self, at: datetime) -> bool:
        return self.closes is not None and self.closes <= at

    @property
    def ends_at(self) -> datetime | None:
        """When the grace period after closing is over."""
        return self.closes and self.closes + timedelta(minutes=self.grace_minutes)

    def has_ended(self, at: datetime) -> bool:
        return self.ends_at is not None and self.ends_at <= at


class Announcement(Base):
    __tablename__ = "announcements"

    id: Mapped[Id]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"), index=True)
    title: Mapped[str]
    text: Mapped[str]
    created_at: Mapped[Created]


class AuditEvent(Base):
    __tablename__ = "audit_events"

    id: Mapped[Id]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"), index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None for the command line on the server."""
    summary: Mapped[str]
    created_at: Mapped[Created]

    user: Mapped[User | None] = relationship(lazy="joined")
