"""Connects to SQLite or PostgreSQL, and holds all that differs between the two."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, cast

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Engine,
    Update,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.orm import Session

from hdrboard_server.clock import now
from hdrboard_server.errors import Conflict

CONNECTIONS = 20
"""The most that one process opens."""
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
"""What a database raises that is down, full, locked or has dropped the connection."""

_BUSY_SECONDS = 30
_MIGRATION_LOCK = 0x68647262


def connect_sqlite(path: Path) -> Engine:
    # The driver begins a transaction at the first write, so reads see the latest commit and hold
    # no lock, as under PostgreSQL's READ COMMITTED.
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS},
        pool_size=CONNECTIONS,
        max_overflow=0,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def connect_postgres(url: str, patience: timedelta) -> Engine:
    """After `patience`, PostgreSQL drops a frozen client, and we a host that is cut off."""
    address = make_url(url).set(drivername="postgresql+psycopg")
    milliseconds = round(1000 * patience.total_seconds())
    return create_engine(
        address,
        connect_args={
            "connect_timeout": 5,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "tcp_user_timeout": milliseconds,
            "options": f"-c idle_in_transaction_session_timeout={milliseconds} "
            f"-c lock_timeout={1000 * _BUSY_SECONDS} {address.query.get('options', '')}",
        },
        pool_size=CONNECTIONS,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
    )


def migrate(engine: Engine, revision: str = "head") -> None:
    """All or nothing, and one process at a time."""
    config = _alembic_config()
    with engine.connect() as connection:
        if is_postgres(connection):
            take_time(connection)
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        else:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # Altering a table copies and drops it, which must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, revision)
        except CommandError as error:
            raise Conflict(
                f"The database is from a newer hdrboard. Upgrade this one. ({error})"
            ) from None
        connection.commit()
    engine.dispose()


def require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    engine.dispose()
    if revision != ScriptDirectory.from_config(_alembic_config()).get_current_head():
        raise Conflict(
            "The database is empty, or of another release. Back a site up with the release that "
            "runs it, or upgrade it first with `hdrboard migrate`."
        )


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def without_transactions(engine: Engine) -> Engine:
    """For a lone query, to spare PostgreSQL a BEGIN and a ROLLBACK. SQLite's reads have none."""
    if engine.dialect.name != "postgresql":
        return engine
    return engine.execution_options(isolation_level="AUTOCOMMIT")


def take_time(connection: Connection) -> None:
    """Let this transaction wait and pause for as long as it needs."""
    if is_postgres(connection):
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """A connection that sees one moment, while others go on writing."""
    with engine.connect() as connection:
        if is_postgres(connection):
            take_time(connection.execution_options(isolation_level="REPEATABLE READ"))
        else:
            connection.exec_driver_sql("BEGIN")
        yield connection


def count_updated(db: Session, statement: Update) -> int:
    """Not by RETURNING, which the SQLite of RHEL 9 and Debian 11 lacks."""
    return cast(CursorResult[Any], db.execute(statement)).rowcount


def shared_now(db: Session) -> datetime:
    """The time for leases, which hosts must agree on even if their clocks do not."""
    if is_postgres(db.connection()):
        moment: datetime = db.scalars(select(func.clock_timestamp())).one()
        return moment
    return now()


def _alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "hdrboard_migrations:")
    return config


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # an accepted upload survives a power cut
