"""Tracks list baselines, and jobs run them."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "baseline_runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("split_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("status", sa.String(20), nullable=False),
        sa.Column("truth_digest", sa.String(), nullable=False),
        sa.Column("input_digests", sa.JSON(), nullable=False),
        sa.Column("archive_key", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("problems", sa.JSON(), nullable=False),
        sa.Column("readme", sa.JSON(), nullable=False),
        sa.Column("device", sa.String(), nullable=False),
        sa.Column("means", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("images", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["split_id"], ["splits.id"], name="fk_baseline_runs_split_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_baseline_runs"),
        sa.UniqueConstraint("split_id", "name", name="uq_baseline_runs_split_id_name"),
    )
    op.add_column("tracks", sa.Column("baselines", sa.JSON(), nullable=False, server_default="[]"))
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("baseline_run_id", sa.Integer(), nullable=True))
        jobs.create_index("ix_jobs_baseline_run_id", ["baseline_run_id"])
        jobs.create_foreign_key(
            "fk_jobs_baseline_run_id",
            "baseline_runs",
            ["baseline_run_id"],
            ["id"],
            ondelete="SET NULL",
        )
