"""Local copies of folders that never change. The least recently used go first."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from hdrboard_server.storage.local import sync
from hdrboard_server.storage.scratch import Scratch, locked, remove_unless_in_use

_WHOLE = ".whole"


class FolderCache:
    """Several processes may share it. Only folders in use can take it past `max_bytes`."""

    def __init__(self, root: Path, max_bytes: int, scratch: Scratch) -> None:
        self._root, self._max_bytes, self._scratch = root, max_bytes, scratch

    @contextmanager
    def holding(
        self, name: str, size: Callable[[], int], fill: Callable[[Path], None]
    ) -> Iterator[Path]:
        folder = self._root / name
        try:
            with ExitStack() as in_use:
                with self._locked():
                    if not (folder / _WHOLE).exists():
                        remove_unless_in_use(folder)
                        self._make_room(size())
                        self._add(folder, fill)
                    os.utime(folder)
                    in_use.enter_context(locked(folder, fcntl.LOCK_SH))
                yield folder
        finally:
            with self._locked():
                self._make_room(0)

    def drop(self, name: str) -> None:
        with self._locked():
            remove_unless_in_use(self._root / name)

    def _locked(self) -> AbstractContextManager[None]:
        self._root.mkdir(exist_ok=True)  # a cache is there to be deleted
        return locked(self._root, fcntl.LOCK_EX)

    def _add(self, folder: Path, fill: Callable[[Path], None]) -> None:
        with self._scratch.folder() as scratch:
            (new := scratch / "new").mkdir()
            fill(new)
            for file in new.iterdir():  # or a power cut could leave ground truth full of zeros
                sync(file)
            (new / _WHOLE).touch()
            new.replace(folder)

    def _make_room(self, needed: int) -> None:
        folders = sorted(self._root.iterdir(), key=lambda folder: folder.stat().st_mtime)
        sizes = [sum(file.stat().st_size for file in folder.iterdir()) for folder in folders]
        excess = sum(sizes) + needed - self._max_bytes
        for folder, size in zip(folders, sizes, strict=True):
            if excess > 0:
                remove_unless_in_use(folder)
                excess -= 0 if folder.exists() else size
