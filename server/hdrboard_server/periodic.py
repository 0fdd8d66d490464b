import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

from hdrboard_server.database import OUTAGES
from hdrboard_server.errors import Unavailable, cause_of

log = logging.getLogger(__name__)


@contextmanager
def surviving() -> Iterator[None]:
    """Log what goes wrong in work that will be tried again. An outage gets one line."""
    try:
        yield
    except (Unavailable, *OUTAGES) as error:
        log.warning("Waiting out an outage: %s", cause_of(error))
    except Exception:
        log.exception("A background chore failed, and will be tried again")


@contextmanager
def repeating(
    chore: Callable[[], object], seconds: float, *, at_once: bool = True
) -> Iterator[None]:
    """Do a chore again and again, in a thread, until the block ends."""
    stopped = threading.Event()

    def repeat() -> None:
        stopped.wait(0 if at_once else seconds)
        while not stopped.is_set():
            with surviving():
                chore()
            stopped.wait(seconds)

    thread = threading.Thread(target=copy_context().run, args=[repeat], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
