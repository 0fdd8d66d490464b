"""Keeps workers running beside another process. Run as a module, this is such a worker."""

import logging
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec

from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import CPU_QUEUE, GPU_QUEUE, SLOW_QUEUE
from hdrboard_server.jobs.service import queues_with_work
from hdrboard_server.logs import configure_logging
from hdrboard_server.periodic import repeating
from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from hdrboard_worker.app import run_worker
from hdrboard_worker.lifeline import follow_parent, spawn, yield_the_cpu

log = logging.getLogger(__name__)

_MODULE = "hdrboard_worker.supervisor"  # in a worker, __name__ is "__main__"
_CHECK_SECONDS = 1
_STOP_SECONDS = 5


def can_run_baselines() -> bool:
    return all(map(find_spec, ("torch", "safetensors")))


@contextmanager
def supervised_workers(site: Site) -> Iterator[None]:
    """One for scoring, and another once baselines wait that no other worker is there to take."""

    def baselines_wait() -> bool:
        with site.session() as db:
            return (
                GPU_QUEUE in queues_with_work(db)
                and GPU_QUEUE not in monitoring.served_queues(db, site.settings.lease)
                and can_run_baselines()
            )

    with supervised_worker(CPU_QUEUE), supervised_worker(GPU_QUEUE, baselines_wait):
        yield


def work(site: Site, queue: str) -> None:
    """Be the worker of a queue. One that scores has another take the slow metrics, once needed."""

    def metrics_wait() -> bool:
        with site.session() as db:
            return SLOW_QUEUE in queues_with_work(db)

    with supervised_worker(SLOW_QUEUE, metrics_wait) if queue == CPU_QUEUE else nullcontext():
        run_worker(site, queue)


@contextmanager
def supervised_worker(queue: str, is_needed: Callable[[], bool] = lambda: True) -> Iterator[None]:
    worker: subprocess.Popen[bytes] | None = None

    def revive() -> None:
        nonlocal worker
        if worker is None:
            worker = spawn(_MODULE, queue) if is_needed() else None
        elif worker.poll() is not None:
            log.warning("The worker ended with status %d. Starting another", worker.returncode)
            worker = spawn(_MODULE, queue)

    try:
        with repeating(revive, _CHECK_SECONDS):
            yield
    finally:
        if worker is not None:
            _stop(worker)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    worker.terminate()
    try:
        worker.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()


if __name__ == "__main__":
    # Until Celery takes the signal over, so that a worker stopped early also stops its child.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.argv[1] == SLOW_QUEUE:
        yield_the_cpu()
    follow_parent()
    configure_logging(settings := Settings())
    work(Site(settings), sys.argv[1])
