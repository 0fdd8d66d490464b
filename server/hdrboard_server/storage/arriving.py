"""A file that another process reads while it is still being fetched.

The fetcher locks the whole file, and unlocks each range once it is written. A reader locks the
range that it wants, and so waits for just that. What could not be fetched stays locked.
"""

import fcntl
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hdrboard_scoring.blobs import FileBlob
from hdrboard_scoring.limits import MAX_DIRECTORY_BYTES
from hdrboard_scoring.parallel import default_threads

STREAMS = max(default_threads(), 2)  # one is slower than scoring

_SPAN_BYTES = 32 << 20


@dataclass(frozen=True)
class Arrival:
    path: Path
    fetches: Sequence[Future[None]] = ()

    def is_under_way(self) -> bool:
        """Raises what stopped it, if anything has."""
        finished = [fetch.result() for fetch in self.fetches if fetch.done()]
        return len(finished) < len(self.fetches)

    def wait(self) -> None:
        for fetch in self.fetches:
            fetch.result()


@contextmanager
def arriving(path: Path, size: int, read: Callable[[range], Iterable[bytes]]) -> Iterator[Arrival]:
    """Stop the reader before the block ends, or it would take what is missing for zeros."""
    is_unwanted = threading.Event()
    with path.open("wb") as file, ThreadPoolExecutor(STREAMS) as pool:
        file.truncate(size)
        fcntl.lockf(file, fcntl.LOCK_EX, size)

        def fetch(span: range) -> None:
            start = span.start
            for data in read(span):
                block = memoryview(data)
                while block:  # a disk that is nearly full takes only a part
                    written = os.pwrite(file.fileno(), block, start)
                    fcntl.lockf(file, fcntl.LOCK_UN, written, start)
                    start, block = start + written, block[written:]
                if is_unwanted.is_set():
                    return

        try:
            yield Arrival(path, [pool.submit(fetch, span) for span in _spans(size)])
        finally:
            is_unwanted.set()
            pool.shutdown(cancel_futures=True)


def _spans(size: int) -> list[range]:
    """The end comes first, since a zip keeps its table of contents there."""
    head, end = range(size)[:-MAX_DIRECTORY_BYTES], range(size)[-MAX_DIRECTORY_BYTES:]
    spans = [end, *(head[start : start + _SPAN_BYTES] for start in head[::_SPAN_BYTES])]
    return list(filter(None, spans))


class ArrivingBlob(FileBlob):
    def read(self, start: int, length: int) -> bytes:
        self.wait_for(start, length)
        return super().read(start, length)

    def wait_for(self, start: int, length: int) -> None:
        with self.path.open("rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH, max(length, 1), start)  # 0 would mean "to the end"
