"""The Celery worker. It takes one job at a time, since each job uses every core."""

import os
import socket
import warnings
from contextlib import closing

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_shutting_down

from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import DRAIN_TASK, GPU_QUEUE
from hdrboard_server.periodic import repeating
from hdrboard_server.site import Site
from hdrboard_worker.runner import Runner
from hdrboard_worker.sandbox import Sandbox

_BASELINE_PATIENCE = 15  # a large network on a busy CPU takes minutes for one image


def run_worker(site: Site, queue: str) -> None:
    """Work until SIGINT or SIGTERM, which hand a running job back to the queue."""
    name = f"{os.getpid()}@{socket.gethostname()}"
    celery = site.broker.celery

    def report_alive() -> None:
        with site.session() as db:
            monitoring.report_alive(db, name, [queue])

    # Celery's warning to root advises a --uid option that our commands do not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    stall_seconds = site.settings.stall_seconds * (_BASELINE_PATIENCE if queue == GPU_QUEUE else 1)
    sandbox = Sandbox(tick_seconds=site.settings.heartbeat_seconds, stall_seconds=stall_seconds)
    with closing(sandbox):
        runner = Runner(site, name, sandbox)

        @celery.task(name=DRAIN_TASK)
        def drain(queue: str) -> None:
            runner.drain(queue)

        worker_shutting_down.connect(lambda **_: runner.stopping.set(), weak=False)
        setup_logging.connect(lambda **_: None, weak=False)  # a receiver keeps Celery's hands off
        try:
            with repeating(report_alive, site.settings.lease_seconds / 4):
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
        finally:
            with site.session() as db:
                monitoring.report_stopped(db, name)
