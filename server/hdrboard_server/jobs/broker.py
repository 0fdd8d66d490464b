"""Wakes workers through Celery. A lost or repeated message does no harm."""

import logging
from contextlib import suppress
from pathlib import Path

from celery import Celery
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import DatabaseError, OperationalError

log = logging.getLogger(__name__)

QUEUES = CPU_QUEUE, GPU_QUEUE = "cpu", "gpu"
DRAIN_TASK = "hdrboard.drain"

_KEPT_MESSAGES = 1000

# Set on the class: as a transport option it would reach create_engine, which rejects it.
sql_transport.Transport.polling_interval = 0.05


class Broker:
    def __init__(self, path: Path) -> None:
        self._path, url = path, URL.create("sqlite", database=str(path))
        # No connection is kept open, so every process notices when the file has been replaced.
        self._engine = create_engine(url, poolclass=NullPool)
        self.celery = Celery("hdrboard", broker=f"sqla+{url}", set_as_current=False)
        self.celery.conf.update(
            broker_transport_options={"poolclass": NullPool},
            task_default_queue=CPU_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
        )

    def wake(self, queue: str = CPU_QUEUE) -> None:
        """Call after the commit that queued a job. If this fails, the next sweep tries again."""
        try:
            self.celery.send_task(DRAIN_TASK, args=[queue], queue=queue)
        except Exception:
            log.exception("Could not reach the broker")
            with suppress(DatabaseError, OSError):
                self._repair()

    def prune(self) -> None:
        """The SQL transport never deletes a message by itself."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(
                "DELETE FROM kombu_message WHERE id <= (SELECT max(id) FROM kombu_message) - ?",
                (_KEPT_MESSAGES,),
            )

    def _repair(self) -> None:
        """The file holds only hints, so one that is damaged or gone is simply made anew."""
        try:
            with self._engine.connect() as connection:
                damaged = connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok"
        except DatabaseError as error:
            damaged = not isinstance(error, OperationalError)  # which is a lock, or a full disk
        if damaged:
            self._path.unlink()
        sql_transport.metadata.create_all(self._engine)  # type: ignore[attr-defined]
