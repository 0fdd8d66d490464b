from sqlalchemy.orm import Mapped, mapped_column

from hdrboard_server.models.base import Base


class Installation(Base):
    """One row, whose id the site's storage also holds once the two are paired."""

    __tablename__ = "installation"

    id: Mapped[str] = mapped_column(primary_key=True)
    is_paired: Mapped[bool]
