"""Copies a site's rows between databases of either kind, which are at the same revision."""

from sqlalchemy import Connection, func, select

from hdrboard_server.database import is_postgres, take_time
from hdrboard_server.models import Base

# These describe one installation's processes and unfinished uploads, and mean nothing elsewhere.
_LEFT_OUT = {"installation", "workers", "uploads", "chunks"}
_ROWS_AT_ONCE = 500

TABLES = [table for table in Base.metadata.sorted_tables if table.name not in _LEFT_OUT]


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(1).select_from(table).limit(1)) for table in TABLES)


def copy_rows(source: Connection, target: Connection) -> None:
    take_time(target)
    for table in TABLES:
        rows = source.execute(table.select(), execution_options={"yield_per": _ROWS_AT_ONCE})
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
    continue_ids(target)


def continue_ids(target: Connection) -> None:
    """PostgreSQL's sequences know nothing of rows that came with their ids."""
    for table in TABLES:
        if is_postgres(target) and (id := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, id.name)
            target.execute(select(func.setval(sequence, func.max(id))))
