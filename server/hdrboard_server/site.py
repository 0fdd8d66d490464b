"""One installation: its settings and the services that it stands on."""

import fcntl
from typing import Literal

from sqlalchemy import Engine
from sqlalchemy.orm import sessionmaker

from hdrboard_server import database
from hdrboard_server.jobs.broker import Broker, RedisBroker, SqliteBroker
from hdrboard_server.mail import Mailer
from hdrboard_server.pairing import check_pairing
from hdrboard_server.settings import Settings
from hdrboard_server.storage.base import Storage
from hdrboard_server.storage.local import LocalStorage
from hdrboard_server.throttle import Throttle

DATABASE_FILE, FILES_FOLDER = "hdrboard.sqlite3", "files"

Opening = Literal["upgrading", "setting up", "as it is"]
"""The first two create or migrate the site. Setting up may also give an empty one other storage."""


class Site:
    def __init__(self, settings: Settings, opening: Opening = "upgrading") -> None:
        self.settings = settings
        settings.data.mkdir(parents=True, exist_ok=True)
        self.storage = _open_storage(settings)
        with (settings.data / "startup.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # SQLite does not wait its turn to switch to WAL
            self.engine = _open_database(settings)
            (database.require_current if opening == "as it is" else database.migrate)(self.engine)
        self.session = sessionmaker(self.engine, expire_on_commit=False)
        try:
            with self.session() as db:
                check_pairing(db, self.storage, may_change=opening == "setting up")
        finally:
            self.engine.dispose()
        redis_url = settings.redis_url.get_secret_value()
        self.broker: Broker = (
            RedisBroker(redis_url) if redis_url else SqliteBroker(settings.data / "broker.sqlite3")
        )
        self.mailer = Mailer(settings)
        self.throttle = Throttle(redis_url)


def _open_database(settings: Settings) -> Engine:
    if url := settings.database_url.get_secret_value():
        return database.connect_postgres(url, settings.lease)
    file = settings.data / DATABASE_FILE
    if not file.exists():  # closing the file would drop this process's locks on it
        file.touch(mode=0o600)
    return database.connect_sqlite(file)


def _open_storage(settings: Settings) -> Storage:
    root = settings.data / FILES_FOLDER
    root.mkdir(mode=0o700, exist_ok=True)  # private even in a folder that is not
    if not settings.s3_url:
        return LocalStorage(root)
    from hdrboard_server.storage.s3 import S3Storage  # needs the postgres extra

    return S3Storage(settings, root)
