"""Wakes workers through Celery. They also look for work unasked, so a message only saves time."""

import logging
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import Celery
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import DatabaseError, OperationalError

log = logging.getLogger(__name__)

QUEUES = CPU_QUEUE, GPU_QUEUE, SLOW_QUEUE = "cpu", "gpu", "slow"
DRAIN_TASK = "hdrboard.drain"
REDIS_TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 2}

_KEPT_MESSAGES = 1000

# Set on the class: as a transport option it would reach create_engine, which rejects it.
sql_transport.Transport.polling_interval = 0.05


class Broker(ABC):
    def __init__(self, url: str, transport_options: dict[str, Any]) -> None:
        self.celery = Celery("hdrboard", broker=url, set_as_current=False)
        self.celery.conf.update(
            broker_read_url=url,  # these two prevail over another program's CELERY_BROKER_URL
            broker_write_url=url,
            broker_transport_options=transport_options,
            task_default_queue=CPU_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # of late acks: we have none
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
        )

    def wake(self, queue: str = CPU_QUEUE) -> bool:
        """Call after the commit that queued a job. Says whether the broker took the message."""
        try:
            self.celery.send_task(DRAIN_TASK, args=[queue], queue=queue)
        except Exception as error:
            log.warning("Could not reach the broker: %s", error)
            return False
        return True

    @abstractmethod
    def prune(self) -> None:
        """Drop old messages, such as those for a queue that no worker takes."""


class RedisBroker(Broker):
    def __init__(self, url: str) -> None:
        from redis import Redis  # needs the postgres extra

        # Without max_retries, a sender would wait for Redis to come back.
        super().__init__(url, REDIS_TIMEOUTS | {"max_retries": 0})
        self._redis = Redis.from_url(url, **REDIS_TIMEOUTS)

    def prune(self) -> None:
        for queue in QUEUES:  # a queue is a list, with the newest message first
            self._redis.ltrim(queue, 0, _KEPT_MESSAGES - 1)


class SqliteBroker(Broker):
    def __init__(self, path: Path) -> None:
        self._path, url = path, URL.create("sqlite", database=str(path))
        # No connection is kept open, so every process notices when the file has been replaced.
        self._engine = create_engine(url, poolclass=NullPool)
        super().__init__(f"sqla+{url}", {"poolclass": NullPool})

    def wake(self, queue: str = CPU_QUEUE) -> bool:
        if not (is_sent := super().wake(queue)):
            with suppress(DatabaseError, OSError):
                self._repair()
        return is_sent

    def prune(self) -> None:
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
