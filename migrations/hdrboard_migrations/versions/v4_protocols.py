"""Protocols and ranking rules of tracks, scenes of splits, reported results, and sketches."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    for table in ("splits", "tracks"):
        op.add_column(
            table, sa.Column("protocol", sa.String(), nullable=False, server_default="ntire-hdr")
        )
    for table, column, empty in (
        ("challenges", "reported", "[]"),
        ("splits", "scenes", "{}"),
        ("tracks", "limits", "{}"),
        ("tracks", "splits", "{}"),
    ):
        op.add_column(table, sa.Column(column, sa.JSON(), nullable=False, server_default=empty))
    op.add_column("tracks", sa.Column("metrics", sa.JSON(none_as_null=True)))
    op.add_column("tracks", sa.Column("crop", sa.Integer()))
    op.add_column("tracks", sa.Column("peak_luminance", sa.Double()))
    op.add_column("tracks", sa.Column("rank_by", sa.String()))
    op.add_column("scores", sa.Column("sketch", sa.LargeBinary()))
    with op.batch_alter_table("baseline_runs") as runs:
        runs.add_column(sa.Column("variant", sa.String(), nullable=False, server_default=""))
        runs.drop_constraint("uq_baseline_runs_split_id_name", type_="unique")
        runs.create_unique_constraint(
            "uq_baseline_runs_split_id_name_variant", ["split_id", "name", "variant"]
        )
