"""The chores that each web server does in the background, so that nothing needs a person."""

from collections.abc import Iterator
from contextlib import contextmanager

from hdrboard_server.accounts import tokens
from hdrboard_server.jobs import service as jobs
from hdrboard_server.operations import retention
from hdrboard_server.periodic import repeating, surviving
from hdrboard_server.site import Site
from hdrboard_server.uploads import resumable

_SWEEPS_PER_TIDY = 30


def sweep(site: Site) -> None:
    """Take jobs back from dead workers."""
    with site.session() as db:
        if jobs.reclaim_expired(db):
            site.broker.wake()


def tidy(site: Site) -> None:
    for local_chore in (site.storage.scratch.remove_abandoned, site.broker.prune):
        with surviving():
            local_chore()
    with site.session() as db:
        tokens.remove_expired(db)
        resumable.remove_expired(site, db)
        retention.remove_spent_files(site, db)
        retention.remove_old_archives(site, db)


@contextmanager
def running(site: Site) -> Iterator[None]:
    site.broker.wake()  # also creates the tables of a broker in SQLite
    interval = site.settings.sweep_seconds
    with (
        repeating(lambda: sweep(site), interval),
        repeating(lambda: tidy(site), interval * _SWEEPS_PER_TIDY),
    ):
        yield
