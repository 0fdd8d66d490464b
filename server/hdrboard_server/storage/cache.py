"""Local copies of folders that never change. The least recently used go first."""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hdrboard_server.storage.local import sync
from hdrboard_server.storage.scratch import Scratch, locked, remove_unless_in_use

_WHOLE = ".whole"


class FolderCache:
    """Only folders in use can take it past `max_bytes`.

    Several processes may share it. None waits for another, which may be frozen.
    """

    def __init__(self, root: Path, max_bytes: int, scratch: Scratch) -> None:
        self._root, self._max_bytes, self._scratch = root, max_bytes, scratch

    @contextmanager
    def holding(
        self, name: str, size: Callable[[], int], fill: Callable[[Path], None]
    ) -> Iterator[Path]:
        folder = self._root / name
        self._root.mkdir(exist_ok=True)  # a cache is there to be deleted
        try:
            with ExitStack() as in_use:
                if not _take(folder, in_use):
                    remove_unless_in_use(folder)
                    self._make_room(size())
                    folder = in_use.enter_context(self._adding(folder, fill))
                yield folder
        finally:
            self._make_room(0)

    def drop(self, name: str) -> None:
        remove_unless_in_use(self._root / name)

    @contextmanager
    def _adding(self, folder: Path, fill: Callable[[Path], None]) -> Iterator[Path]:
        """Where another process's copy is in the way, this one serves once and is not kept."""
        with self._scratch.folder() as scratch:
            (new := scratch / "new").mkdir()
            fill(new)
            for file in new.iterdir():  # or a power cut could leave ground truth full of zeros
                sync(file)
            (new / _WHOLE).touch()
            with locked(new, fcntl.LOCK_SH):
                try:
                    new = new.replace(folder)
                except OSError as error:
                    if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                        raise
                yield new

    def _make_room(self, needed: int) -> None:
        with suppress(FileNotFoundError):  # another process is making room
            folders = sorted(self._root.iterdir(), key=lambda folder: folder.stat().st_mtime)
            sizes = [sum(file.stat().st_size for file in folder.iterdir()) for folder in folders]
            excess = sum(sizes) + needed - self._max_bytes
            for folder, size in zip(folders, sizes, strict=True):
                if excess > 0:
                    remove_unless_in_use(folder)
                    excess -= 0 if folder.exists() else size


def _take(folder: Path, in_use: ExitStack) -> bool:
    """Keep the folder until `in_use` ends, if it is whole and is not being removed."""
    with suppress(FileNotFoundError, BlockingIOError), ExitStack() as lock:
        lock.enter_context(locked(folder, fcntl.LOCK_SH | fcntl.LOCK_NB))
        if (folder / _WHOLE).exists():
            os.utime(folder)
            in_use.enter_context(lock.pop_all())
            return True
    return False
