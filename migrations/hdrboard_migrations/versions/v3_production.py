"""Fair turns and pauses for jobs, deleted archives, and the site's id."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("turn", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("not_before", sa.DateTime(), nullable=True))
    op.drop_index("ix_jobs_state_queue_is_bulk_id", "jobs")
    op.create_index(
        "ix_jobs_state_queue_is_bulk_turn_id", "jobs", ["state", "queue", "is_bulk", "turn", "id"]
    )
    op.add_column(
        "submissions",
        sa.Column("archive_deleted", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    installation = op.create_table(
        "installation",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("is_paired", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_installation"),
    )
    op.bulk_insert(installation, [{"id": uuid4().hex, "is_paired": False}])
