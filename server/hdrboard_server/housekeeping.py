"""The chores that the web server does in the background, so that nothing needs a person."""

from collections.abc import Iterator
from contextlib import contextmanager

from hdrboard_server.accounts import tokens
from hdrboard_server.baselines.runs import remove_superseded_archives
from hdrboard_server.jobs import service as jobs
from hdrboard_server.periodic import repeating
from hdrboard_server.site import Site
from hdrboard_server.splits.replacing import remove_imported_archives
from hdrboard_server.uploads import resumable

_SWEEPS_PER_TIDY = 30


def sweep(site: Site) -> None:
    """Take jobs back from dead workers, and make up for lost messages."""
    with site.session() as db:
        jobs.reclaim_expired(db)
        for queue in jobs.queues_with_work(db):
            site.broker.wake(queue)


def tidy(site: Site) -> None:
    with site.session() as db:
        resumable.remove_expired(site, db)
        remove_imported_archives(site, db)
        remove_superseded_archives(site, db)
        tokens.remove_expired(db)
    site.storage.remove_stale_scratch(resumable.IDLE_LIFETIME)
    site.broker.prune()


@contextmanager
def running(site: Site) -> Iterator[None]:
    site.broker.wake()  # also creates the broker's tables
    interval = site.settings.sweep_seconds
    with (
        repeating(lambda: sweep(site), interval),
        repeating(lambda: tidy(site), interval * _SWEEPS_PER_TIDY),
    ):
        yield
