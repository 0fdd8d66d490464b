import stat
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, insert, select
from sqlalchemy.exc import IntegrityError

from hdrboard_server.database import connect_sqlite, migrate
from hdrboard_server.errors import Conflict
from hdrboard_server.models import Base, Membership, Track


def test_migrations_build_what_the_models_describe(empty_world):
    with empty_world.site.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        with pytest.raises(IntegrityError):
            connection.execute(insert(Membership).values(team_id=1, user_id=1))


def test_secrets_are_private_and_hashed(embedded, world):
    folder = world.site.settings.data
    databases = list(folder.glob("hdrboard.sqlite3*"))
    assert len(databases) == 3
    for path in (folder / "files", *databases):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    with world.site.engine.connect() as connection:
        dump = "".join(connection.connection.driver_connection.iterdump())
    assert "boss@example.org" in dump
    assert world.boss.token not in dump
    assert "horse" not in dump


def test_a_database_from_a_newer_release_is_left_alone(empty_world):
    with empty_world.site.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(Conflict, match="newer hdrboard"):
        migrate(empty_world.site.engine)


def test_a_site_of_the_first_schema_opens_whole(tmp_path):
    engine = connect_sqlite(tmp_path / "site.sqlite3")
    migrate(engine, "1")
    with engine.begin() as connection:
        old = MetaData()
        old.reflect(connection)
        samples = {int: 1, bool: True, str: "1", datetime: datetime(2027, 1, 1, tzinfo=UTC)}
        for table in old.sorted_tables:  # a row in each, so every foreign key is in use
            if table.name != "alembic_version":
                row = {each.name: samples.get(each.type.python_type, [1]) for each in table.c}
                connection.execute(table.insert().values(row))

    def contents():
        with engine.connect() as connection:
            assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []
            tables = [table for table in old.sorted_tables if table.name != "alembic_version"]
            return [connection.execute(table.select()).one() for table in tables]

    before = contents()
    migrate(engine)
    assert contents() == before
    with engine.connect() as connection:
        assert connection.scalar(select(Track.baselines)) == []
    engine.dispose()
