from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hdrboard_server.models.base import Base, Created, Id
from hdrboard_server.models.challenges import Split
from hdrboard_server.models.submissions import Status


class BaselineRun(Base):
    """A baseline's latest run on a split. Boards that score that split alike share it."""

    __tablename__ = "baseline_runs"
    __table_args__ = (UniqueConstraint("split_id", "name", "variant"),)

    id: Mapped[Id]
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id", ondelete="CASCADE"))
    name: Mapped[str]
    variant: Mapped[str] = mapped_column(server_default="")
    """How it is scored, as JSON. Blank for the defaults of ntire-hdr."""
    status: Mapped[Status]
    truth_digest: Mapped[str]
    input_digests: Mapped[list[str]]
    """Of the zips of frames that it is given."""
    archive_key: Mapped[str]
    created_at: Mapped[Created]
    problems: Mapped[list[str]] = mapped_column(default=list)
    readme: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What the worker measured."""
    device: Mapped[str] = mapped_column(default="")
    means: Mapped[dict[str, float] | None]
    images: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)

    split: Mapped[Split] = relationship()
