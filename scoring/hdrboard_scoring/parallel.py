"""Per-image work on every core. The heavy steps release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from hdrboard_scoring.problems import Problems

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[int, int], object]
"""Called with the number of images done and their total."""


def ignore_progress(done: int, total: int) -> None:
    pass


def default_threads() -> int:
    """One per core, up to the number that keeps full-size images under 1 GB of memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 12)


def map_images(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    *,
    known_problems: Sequence[str] = (),
    progress: Progress = ignore_progress,
    threads: int | None = None,
) -> list[Outcome]:
    """Apply `work` to every item, then raise the problems of all of them together, if any."""
    problems = Problems(known_problems)

    def attempt(item: Item) -> tuple[list[Outcome], Problems]:
        # An exception kept in a future would pin its traceback, and with it the item's pixels.
        outcome, found = [], Problems()
        with found.gathering():
            outcome.append(work(item))
        return outcome, found

    _keep_freed_memory()
    outcomes: list[Outcome] = []
    progress(0, len(items))
    pool = ThreadPoolExecutor(threads or default_threads())
    try:
        for done, (outcome, found) in enumerate(pool.map(attempt, items), start=1):
            outcomes += outcome
            problems += found
            progress(done, len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    problems.raise_if_any()
    return outcomes


def map_ahead(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Like `map`, but threads work a few items ahead of the consumer, and never more."""
    _keep_freed_memory()
    threads = default_threads()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from returning each image's buffers to the system, only to fault them in again.

    It keeps twice the size of the largest block freed so far, up to 32 MB (see mallopt(3)). This
    saves a fifth of the time on full-size images, and does nothing under other allocators.
    """
    bytes(31 << 20)
