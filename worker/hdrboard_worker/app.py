"""The Celery worker. It takes one job at a time, since each job uses every core."""

import os
import socket
import warnings
from contextlib import ExitStack, closing

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_shutting_down

from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import DRAIN_TASK
from hdrboard_server.periodic import repeating, surviving
from hdrboard_server.site import Site
from hdrboard_worker.runner import Runner
from hdrboard_worker.sandbox import Sandbox


def run_worker(site: Site, queue: str) -> None:
    """Work until SIGINT or SIGTERM, which hand a running job back to the queue."""
    name = f"{os.getpid()}@{socket.gethostname()}"
    celery = site.broker.celery
    alive = site.settings.data / "workers" / socket.gethostname()  # for a container's health check
    alive.parent.mkdir(exist_ok=True)

    def report_alive() -> None:
        with site.session() as db:
            monitoring.report_alive(db, name, [queue])
        alive.touch()

    # Celery's warning to root advises a --uid option that our commands do not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    with closing(Sandbox(tick_seconds=site.settings.heartbeat_seconds)) as sandbox:
        runner = Runner(site, name, sandbox)

        @celery.task(name=DRAIN_TASK)
        def drain(queue: str) -> None:
            with surviving():
                runner.drain(queue)

        worker_shutting_down.connect(lambda **_: runner.stopping.set(), weak=False)
        setup_logging.connect(lambda **_: None, weak=False)  # a receiver keeps Celery's hands off
        try:
            with (
                repeating(report_alive, site.settings.lease_seconds / 4),
                repeating(site.storage.scratch.remove_abandoned, site.settings.lease_seconds),
                # So work goes on while the broker is down, or has lost a message.
                repeating(lambda: runner.drain(queue), site.settings.sweep_seconds),
                ExitStack() as on_exit,
            ):
                on_exit.callback(runner.stopping.set)
                while True:
                    _consume(celery, name, queue)
                    if runner.stopping.wait(site.settings.lease_seconds / 4):
                        break
                    site.broker.wake(queue)  # which mends a damaged broker file
        finally:
            with surviving(), site.session() as db:
                monitoring.report_stopped(db, name)


def _consume(celery: Celery, name: str, queue: str) -> None:
    """Returns on a signal, or once Celery has logged a fault of the broker that it gives up on."""
    # The solo pool runs tasks in this process, which may then have children.
    celery.Worker(
        hostname=name,
        queues=[queue],
        pool="solo",
        concurrency=1,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()
